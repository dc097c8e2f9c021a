/* The search for symbols that are kept as text: the kernel's, and those of JIT compilers. */
#include <inttypes.h>

#include "base/dir.h"
#include "elf/checksum.h"
#include "elf/kallsyms.h"
#include "elf/keeper.h"
#include "elf/locate.h"
#include "elf/trim.h"

static bool is_regular(const char *path)
{
	struct stat st;

	return !stat(path, &st) && S_ISREG(st.st_mode);
}

static struct error *give_path(const struct locator *l, const char *found, char **path)
{
	*path = found ? strdup(found) : NULL;
	if (found && is_in_cache(l, found))
		trim_mark_used(found);
	return found && !*path ? error_nomem() : NULL;
}

/* Sets *@found to the first file in @dirs that is called @name, or else that starts so. */
static struct error *find_name(const struct locator *l, const strvec *dirs, const char *name,
			       bool whole, struct arena *arena, const char **found)
{
	strvec names = { 0 };
	bool ok = true;

	for (size_t d = 0; ok && !*found && d < dirs->len; d++) {
		names.len = 0;
		error_free(dir_list(dirs->items[d], arena, &names));
		for (size_t i = 0; ok && !*found && i < names.len; i++) {
			struct str entry = str_from(names.items[i]);

			if (whole ? !str_is(entry, name) : !str_starts(entry, name))
				continue;
			*found = arena_printf(arena, "%s/%s", dirs->items[d], entry.ptr);
			ok = *found != NULL;
			if (ok && is_in_cache(l, *found) &&
			    checksum_verify_file(*found) == ENTRY_DAMAGED)
				*found = NULL;
		}
	}
	vec_release(&names);
	return ok ? NULL : error_nomem();
}

struct error *locate_kallsyms(const struct locator *l, struct str buildid, struct str boot,
			      char **path, bool *same_boot)
{
	struct image image = kallsyms_image(buildid);
	struct arena arena = { 0 };
	struct buf name = { 0 };
	const char *found = NULL;
	strvec dirs = { 0 };
	struct error *err;

	/* perf may have padded the ID, and no kernel has one that it would cut. */
	image.inexact = str_ends(buildid, "00000000");
	kallsyms_name(&name, boot);
	err = buf_error(&name);
	if (!err)
		err = keyed_places(l, &image, &arena, &dirs);
	if (!err && boot.len)
		err = find_name(l, &dirs, buf_cstr(&name), true, &arena, &found);
	*same_boot = found;
	if (!err && !found && buildid.len)
		err = split_places(l, &image, &arena, &dirs);
	if (!err && !found && buildid.len)
		err = find_name(l, &dirs, CACHE_KALLSYMS, false, &arena, &found);
	if (!err)
		err = give_path(l, found, path);
	vec_release(&dirs);
	buf_release(&name);
	arena_release(&arena);
	return err;
}

static bool has_perf_map(struct buf *path, const char *dir, const char *subdir, int64_t pid)
{
	buf_clear(path);
	buf_printf(path, "%s%s/" PERF_MAP_FORMAT, dir, subdir, pid);
	return is_regular(buf_cstr(path));
}

struct error *locate_perf_map(const struct locator *l, int64_t pid, bool local, char **path)
{
	struct buf tried = { 0 };
	struct error *err;
	bool found = false;

	for (size_t i = 0; !found && i < l->given.len; i++)
		found = has_perf_map(&tried, l->given.items[i], "", pid);
	found = found || (l->sysroot && has_perf_map(&tried, l->sysroot, "/tmp", pid)) ||
		(local && has_perf_map(&tried, "", "/tmp", pid));
	err = buf_error(&tried);
	if (!err)
		err = give_path(l, found ? buf_cstr(&tried) : NULL, path);
	buf_release(&tried);
	return err;
}
