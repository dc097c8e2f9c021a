#include "events/tables/tree.h"

#include <errno.h>

#include "base/dir.h"
#include "base/hash.h"
#include "events/cpuid.h"
#include "events/tables/entry.h"
#include "events/tables/index.h"
#include "stream/input.h"
#include "stream/record.h"

#define TABLE_FILE_MAX (64 * MIB)

static uint64_t stamp_of(uint64_t before, const char *path)
{
	struct stat st = { 0 };
	int missing = stat(path, &st);
	const int64_t facts[] = {
		(int64_t)before,    missing,
		(int64_t)st.st_ino, st.st_size,
		st.st_mtim.tv_sec,  st.st_mtim.tv_nsec,
		st.st_ctim.tv_sec,  st.st_ctim.tv_nsec,
	};

	return hash_bytes(facts, sizeof(facts));
}

struct error *inputs_add(struct inputs *inputs, const char *path)
{
	list_add(&inputs->paths, str_from(path));
	inputs->stamp = stamp_of(inputs->stamp, path);
	return buf_error(&inputs->paths);
}

uint64_t inputs_stamp(struct str paths)
{
	uint64_t stamp = 0;
	struct str path;

	while (list_next(&paths, &path))
		stamp = stamp_of(stamp, path.ptr);
	return stamp;
}

/* Makes the path of @name in @dir, and notes that the result depends on it. */
static struct error *use(struct tree *t, const char *dir, const char *name, const char **path)
{
	*path = arena_printf(&t->arena, "%s/%s", dir, name);
	return *path ? inputs_add(&t->inputs, *path) : error_nomem();
}

/* The text lasts as long as *@in, which the caller frees whatever the outcome. */
static struct error *slurp(const char *path, struct input **in, struct str *text)
{
	struct stat st;

	*in = NULL;
	if (!stat(path, &st) && !S_ISREG(st.st_mode))
		return error_new("%s: not a regular file", path);
	TRY(input_open(path, in));
	return input_slurp(*in, TABLE_FILE_MAX, text);
}

static struct error *read_mapfile(struct tree *t, const char *root, bool *found)
{
	struct input *in;
	struct error *err;
	const char *path;
	struct str text;

	TRY(use(t, root, MAPFILE, &path));
	err = slurp(path, &in, &text);
	if (err && err->errnum == ENOENT) {
		error_free(err);
		return NULL;
	}
	*found = true;
	if (!err)
		err = error_at(mapfile_parse(text, root, &t->arena, &t->rows), "%s", path);
	input_free(in);
	return err;
}

struct error *tree_open(struct tree *t, const char *dir)
{
	static const char *const places[] = {
		"",
		"/x86",
		"/arm64",
		"/arch/x86",
		"/arch/arm64",
		"/tools/perf/pmu-events/arch/x86",
		"/tools/perf/pmu-events/arch/arm64",
	};
	bool found = false;

	*t = (struct tree){ 0 };
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		const char *root = arena_printf(&t->arena, "%s%s", dir, places[i]);

		TRY(root ? read_mapfile(t, root, &found) : error_nomem());
	}
	if (found)
		return NULL;
	return error_remedy(
		error_os(ENOENT, "%s/" MAPFILE, dir),
		"name Linux's tools/perf/pmu-events/arch, or a copy of Intel's perfmon");
}

void tree_release(struct tree *t)
{
	vec_release(&t->rows);
	buf_release(&t->inputs.paths);
	arena_release(&t->arena);
}

const struct map_row *tree_find(const struct tree *t, const char *cpuid)
{
	vec_for_each(row, &t->rows)
		if (cpuid_matches(row->pattern, cpuid))
			return row;
	return NULL;
}

struct compiler {
	struct tree *tree;
	struct entry_reader reader;
	struct strmap standards; /* its arena holds their JSON */
	struct arena json;	 /* of one file of events */
	struct index_builder builder;
};

typedef struct error *path_visitor(struct compiler *c, const char *dir, const char *name);

static struct error *read_json(const char *path, struct arena *arena, const struct json **root)
{
	struct input *in;
	struct str text;
	struct error *err = slurp(path, &in, &text);

	if (!err)
		err = json_parse(path, text, arena, root);
	input_free(in);
	return err;
}

static bool is_event_file(const char *name)
{
	return str_ends(str_from(name), ".json") && *name != '.' &&
	       strcmp(name, "metricgroups.json") && strcmp(name, "counter.json");
}

static struct error *read_events(struct compiler *c, const char *dir, const char *name)
{
	const struct json *root;
	const char *path;

	if (!is_event_file(name))
		return NULL;
	arena_clear(&c->json);
	TRY(use(c->tree, dir, name, &path));
	TRY(read_json(path, &c->json, &root));
	return error_at(entries_read(&c->reader, root), "%s", path);
}

static struct error *read_standards(struct compiler *c, const char *dir, const char *name)
{
	const struct json *root;
	const char *path;

	if (!is_event_file(name))
		return NULL;
	TRY(use(c->tree, dir, name, &path));
	TRY(read_json(path, &c->standards.arena, &root));
	return entries_standardize(root, &c->standards);
}

/* Visits each name in the directory @name of @dir. */
static struct error *each_in(struct compiler *c, const char *dir, const char *name,
			     path_visitor *visit)
{
	strvec names = { 0 };
	struct error *err;
	const char *path;

	TRY(use(c->tree, dir, name, &path));
	err = dir_list(path, &c->tree->arena, &names);
	for (size_t i = 0; !err && i < names.len; i++)
		err = visit(c, path, names.items[i]);
	vec_release(&names);
	return err;
}

/* Arm keeps events of no CPU in VENDOR/CHIP/sys. Each says which PMUs it is for. */
static struct error *read_system_events(struct compiler *c, const char *dir, const char *name)
{
	const char *path = arena_printf(&c->tree->arena, "%s/%s/sys", dir, name);

	if (!path)
		return error_nomem();
	return dir_exists(path) ? each_in(c, path, ".", read_events) : NULL;
}

static struct error *read_arm_vendor(struct compiler *c, const char *dir, const char *name)
{
	const char *path = arena_printf(&c->tree->arena, "%s/%s", dir, name);

	if (!path)
		return error_nomem();
	return dir_exists(path) ? each_in(c, dir, name, read_system_events) : NULL;
}

static struct error *read_linux(struct compiler *c, const struct map_row *row)
{
	TRY(each_in(c, row->root, ".", read_standards));
	TRY(each_in(c, row->root, row->path, read_events));
	if (str_starts(str_from(row->pattern), "0x"))
		TRY(each_in(c, row->root, ".", read_arm_vendor));
	return NULL;
}

static struct error *read_perfmon(struct compiler *c, const struct map_row *first,
				  const char *cpuid)
{
	vec_for_each(row, &c->tree->rows) {
		bool same = !strcmp(row->pattern, first->pattern);

		if (!row->is_file || !(same || (cpuid && cpuid_matches(row->pattern, cpuid))))
			continue;
		c->reader.core = row->core;
		TRY(read_events(c, row->root, row->path));
	}
	return NULL;
}

struct error *tree_compile(struct tree *t, const struct map_row *row, const char *cpuid,
			   struct buf *out)
{
	struct compiler c = { .tree = t, .reader = { "cpu", &c.standards, index_add, &c.builder } };
	struct error *err = row->is_file ? read_perfmon(&c, row, cpuid) : read_linux(&c, row);

	if (!err)
		err = index_write(&c.builder, out);
	index_builder_release(&c.builder);
	strmap_release(&c.standards);
	arena_release(&c.json);
	return err;
}
