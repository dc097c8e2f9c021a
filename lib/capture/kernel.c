#include "capture/kernel.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/number.h"
#include "base/vec.h"
#include "elf/build-id.h"
#include "task/machine.h"

#define SMALL_FILE_MAX (16 * MIB)

enum { KALLSYMS_LINE_MAX = 1024 };

/* Leaves @out empty if the file cannot be read. */
static struct str read_small_file(struct buf *out, const char *root, const char *path)
{
	char *full = str_printf("%s%s", root, path);
	struct error *err = full ? file_read(full, SMALL_FILE_MAX, out) : error_nomem();

	if (err)
		buf_clear(out);
	error_free(err);
	free(full);
	return buf_str(out);
}

static void read_build_id(const char *root, const char *notes_path, struct buf *hex)
{
	struct buf notes = { 0 };

	build_id_from_notes(read_small_file(&notes, root, notes_path), hex);
	buf_release(&notes);
}

void kernel_build_id(const char *root, struct buf *hex)
{
	read_build_id(root, "/sys/kernel/notes", hex);
}

/* The whole list takes the kernel a tenth of a second to print; an anchor is near its top. */
static const char *find_anchor(const char *root, uint64_t *addr)
{
	static const char *const anchors[] = { "_text", "_stext" };
	char path[PATH_MAX], line[KALLSYMS_LINE_MAX];
	const char *found = NULL;
	FILE *list;

	snprintf(path, sizeof(path), "%s/proc/kallsyms", root);
	list = fopen(path, "re");
	while (list && !found && fgets(line, sizeof(line), list)) {
		struct str rest = str_from(line), value, type, name;

		if (!str_word(&rest, &value) || !str_word(&rest, &type) || !str_word(&rest, &name))
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(anchors); i++)
			if (str_is(name, anchors[i]) && parse_hex(value, addr))
				found = anchors[i];
	}
	if (list)
		fclose(list);
	return found;
}

/* From the line "START-LAST : Kernel code" of /proc/iomem, or 0. */
static uint64_t text_size(const char *root)
{
	struct buf text = { 0 };
	struct str rest = read_small_file(&text, root, "/proc/iomem"), line, range, from;
	uint64_t first, last, size = 0;

	while (!size && str_line(&rest, &line))
		if (str_ends(line, " : Kernel code") && str_word(&line, &range) &&
		    str_split(&range, '-', &from) && range.ptr && parse_hex(from, &first) &&
		    parse_hex(range, &last) && last > first)
			size = last - first + 1;
	buf_release(&text);
	return size;
}

static void begin_map(struct record *rec, uint64_t time, uint64_t start, uint64_t size)
{
	record_init(rec, REC_MAP);
	record_set_u64(rec, F_TIME, time);
	record_set_i64(rec, F_PID, KERNEL_PID);
	record_set_u64(rec, F_START, start);
	record_set_u64(rec, F_END, size && start + size > start ? start + size : UINT64_MAX);
	record_set_u64(rec, F_OFFSET, 0);
	record_set_text(rec, F_PROT, "r-x");
}

static struct error *put_map(struct record *rec, const char *root, const char *notes_path,
			     struct sink out)
{
	struct buf buildid = { 0 };
	struct error *err;

	read_build_id(root, notes_path, &buildid);
	if (buildid.len)
		record_set_str(rec, F_BUILDID, buf_str(&buildid));
	err = sink_put(out, rec);
	buf_release(&buildid);
	return err;
}

struct kernel_module {
	struct str name;
	uint64_t start, size;
};

typedef VEC(struct kernel_module) modulevec;

/* A line is "NAME SIZE USERS DEPENDENTS STATE ADDRESS". */
static bool parse_module(struct str line, struct kernel_module *module)
{
	struct str words[6];

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (!str_word(&line, &words[i]))
			return false;
	module->name = words[0];
	return words[0].len < NAME_MAX && parse_u64(words[1], &module->size) && module->size &&
	       parse_hex(words[5], &module->start) && module->start;
}

static int by_start(const void *a, const void *b)
{
	return COMPARE(((const struct kernel_module *)a)->start,
		       ((const struct kernel_module *)b)->start);
}

static struct error *put_module(const struct kernel_module *module, const char *root, uint64_t time,
				struct sink out)
{
	char path[PATH_MAX], notes[PATH_MAX];
	struct record rec;

	snprintf(path, sizeof(path), "[%.*s]", STR_ARG(module->name));
	snprintf(notes, sizeof(notes), "/sys/module/%.*s/notes/.note.gnu.build-id",
		 STR_ARG(module->name));
	begin_map(&rec, time, module->start, module->size);
	record_set_text(&rec, F_PATH, path);
	return put_map(&rec, root, notes, out);
}

/* The text of /proc/modules changes with each user of a module; this does not. */
static uint64_t fingerprint(const modulevec *modules)
{
	uint64_t sum = 0;

	vec_for_each(module, modules)
		sum += hash_bytes(module->name.ptr, module->name.len) ^ hash_u64(module->start);
	return sum;
}

/* A size includes data that may lie elsewhere. In this order, no module hides the next. */
static struct error *put_modules(modulevec *modules, const char *root, uint64_t time,
				 struct sink out)
{
	vec_sort(modules, by_start);
	vec_for_each(module, modules)
		TRY(put_module(module, root, time, out));
	return NULL;
}

struct error *kernel_module_maps(const char *root, uint64_t time, struct sink out, uint64_t *seen)
{
	struct buf text = { 0 };
	struct str rest = read_small_file(&text, root, "/proc/modules"), line;
	modulevec modules = { 0 };
	struct error *err = NULL;
	struct kernel_module parsed;

	while (!err && str_line(&rest, &line))
		if (parse_module(line, &parsed) && !vec_push(&modules, parsed))
			err = error_nomem();
	if (!err && fingerprint(&modules) != *seen)
		err = put_modules(&modules, root, time, out);
	*seen = fingerprint(&modules);
	vec_release(&modules);
	buf_release(&text);
	return err;
}

struct error *kernel_map(const char *root, uint64_t time, struct sink out)
{
	uint64_t start = 0;
	const char *anchor = find_anchor(root, &start);
	struct error *err;
	struct record rec;

	if (!anchor || !start) {
		err = error_os(EACCES, "kernel functions will have no names: /proc/kallsyms");
		return error_remedy(err, "run as root, with kernel.kptr_restrict below 2");
	}
	begin_map(&rec, time, start, text_size(root));
	record_set_u64(&rec, F_OFFSET, start);
	record_set_text(&rec, F_PATH, "[kernel.kallsyms]");
	record_set_text(&rec, F_ANCHOR, anchor);
	return put_map(&rec, root, "/sys/kernel/notes", out);
}
