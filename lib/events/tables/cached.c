#include "events/tables/cached.h"

#include <errno.h>
#include <inttypes.h>

#include "base/cursor.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/map.h"
#include "base/version.h"
#include "events/tables/pfm.h"

/* To free(); NULL where there is no cache. Versions that share one keep out of each other's way. */
static char *cache_file(const char *dir, const char *cpuid)
{
	char *key = str_printf("%s\n%s\n%s", dir, cpuid, PERFPIPE_VERSION), *cache = NULL;
	char *path = NULL;

	error_free(dir_of_user(USER_CACHE, &cache));
	if (key && cache)
		path = str_printf("%s/events/%016" PRIx64 ".v%d", cache,
				  hash_bytes(key, strlen(key)), INDEX_VERSION);
	free(key);
	free(cache);
	return path;
}

static bool unpack(struct str bytes, struct index *index)
{
	struct cursor c = cursor_on(bytes.ptr, bytes.len);
	struct str paths = cursor_bytes(&c, cursor_u64(&c));
	uint64_t stamp = cursor_u64(&c);

	return !c.overrun && paths.len && !paths.ptr[paths.len - 1] &&
	       inputs_stamp(paths) == stamp && index_open(str_span(c.pos, c.end), index);
}

static bool load(struct vendor_table *v, const char *path)
{
	error_free(file_map(path, &v->map));
	if (unpack(v->map, &v->index))
		return true;
	file_unmap(&v->map);
	return false;
}

static struct error *store(const char *path, struct inputs *inputs, struct str index)
{
	struct buf bytes = { 0 };
	struct error *err;

	index_put_uint(&bytes, inputs->paths.len, sizeof(uint64_t));
	buf_put_str(&bytes, buf_str(&inputs->paths));
	index_put_uint(&bytes, inputs->stamp, sizeof(uint64_t));
	buf_put_str(&bytes, index);
	err = buf_error(&bytes) ?: dir_make_parents(path, 0700);
	if (!err)
		err = file_replace(path, buf_str(&bytes), 0644);
	buf_release(&bytes);
	return err;
}

static struct error *compile_tree(struct vendor_table *v, struct tree *tree, const char *cpuid)
{
	const struct map_row *row;

	TRY(tree_open(tree, v->dir));
	row = tree_find(tree, cpuid);
	if (!row)
		return error_of(ERROR_NEGATIVE,
				"%s: no table is for the CPU '%s'; an id looks like "
				"GenuineIntel-6-55-4 or 0x00000000410fd0c0",
				v->dir, cpuid);
	return tree_compile(tree, row, cpuid, &v->bytes);
}

struct error *cached_open(struct vendor_table *v, const char *dir, const char *cpuid)
{
	struct tree tree = { 0 };
	struct error *err = NULL;
	char *path;

	if (dir && !(v->dir = realpath(dir, NULL)))
		return error_os(errno, "%s", dir);
	path = cache_file(v->dir ?: "libpfm4", cpuid);
	if (!path || !load(v, path)) {
		err = dir ? compile_tree(v, &tree, cpuid) :
			    pfm_compile(cpuid, &tree.inputs, &v->bytes);
		/* A cache that cannot be written only costs time. */
		if (!err && index_open(buf_str(&v->bytes), &v->index) && path)
			error_free(store(path, &tree.inputs, buf_str(&v->bytes)));
	}
	tree_release(&tree);
	free(path);
	return err;
}

void vendor_table_release(struct vendor_table *v)
{
	file_unmap(&v->map);
	buf_release(&v->bytes);
	free(v->dir);
	*v = (struct vendor_table){ 0 };
}
