#include "capture/latency/files.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/child.h"
#include "capture/snapshot.h"

static struct error *add_file(struct probed_files *f, struct str path, const char *route,
			      bool is_program, struct probed_file **out)
{
	struct strmap_entry *entry = strmap_intern(&f->by_path, path, NULL);
	struct probed_file *file;

	if (entry && !entry->ptr) {
		file = arena_calloc(&f->by_path.arena, 1, sizeof(*file));
		if (!file || !vec_push(&f->all, file))
			return error_nomem();
		file->path = entry->key.ptr;
		file->route = arena_str(&f->by_path.arena, str_from(route)).ptr;
		file->is_program = is_program;
		entry->ptr = file->route ? file : NULL;
	}
	*out = entry ? entry->ptr : NULL;
	return *out ? NULL : error_nomem();
}

static struct error *add_path(struct probed_files *f, const char *path, bool is_program,
			      struct probed_file **out)
{
	char real[PATH_MAX];

	if (!realpath(path, real))
		return error_os(errno, "%s", path);
	return add_file(f, str_from(real), real, is_program, out);
}

struct error *probed_file_open(struct probed_files *f, struct probed_file *file)
{
	struct arena *arena = &f->by_path.arena;
	struct elf_file *elf = NULL;

	if (file->image.path.ptr)
		return NULL;
	file->image = (struct image){ .path = str_from(file->path),
				      .file = str_from(file->route),
				      .buildid = STR(""),
				      .dev = STR(""),
				      .anchor = STR("") };
	error_free(elf_file_open(file->route, &elf));
	if (!elf)
		return NULL;
	image_identify(&file->image, elf, file->dev);
	file->image.buildid = arena_str(arena, file->image.buildid);
	elf_file_free(elf);
	if (!file->image.buildid.ptr)
		return error_nomem();
	if (!f->locator)
		TRY(locator_new(NULL, &f->locator));
	TRY(object_open(f->locator, &file->image, &file->object));
	if (!object_executable(file->object)) {
		object_free(file->object);
		file->object = NULL;
	}
	return NULL;
}

/* A line is "\tNAME => PATH (ADDRESS)", without the name if that is the path. */
static struct error *add_listed(struct probed_files *f, struct str listing)
{
	for (struct str line; str_line(&listing, &line);) {
		const char *arrow = memmem(line.ptr, line.len, "=> ", strlen("=> "));
		const char *start = arrow ? arrow + strlen("=> ") : line.ptr + !!line.len;
		const char *end = memrchr(line.ptr, '(', line.len);
		struct probed_file *file;
		char path[PATH_MAX];

		if (!end || end <= start)
			continue;
		snprintf(path, sizeof(path), "%.*s", STR_ARG(str_span(start, end - 1)));
		if (strchr(path, '/'))
			TRY(add_path(f, path, false, &file));
	}
	return NULL;
}

/* Only the program's own dynamic linker knows where its libraries are. It runs none of them. */
static struct error *add_libraries(struct probed_files *f, const struct probed_file *program)
{
	struct str linker = elf_file_section_bytes(object_executable(program->object), ".interp");
	const char *const argv[] = { linker.ptr, "--list", program->route, NULL };
	struct child lister = { .argv = argv };
	struct buf listing = { 0 };
	struct error *err;
	int status;

	if (!str_starts(str_basename(linker), "ld-") || linker.ptr[linker.len - 1])
		return NULL;
	error_free(child_run(&lister, STR(""), &listing, NULL, &status));
	err = add_listed(f, buf_str(&listing));
	buf_release(&listing);
	return err;
}

static bool is_program(const char *path)
{
	struct stat st;

	return !stat(path, &st) && S_ISREG(st.st_mode) && !access(path, X_OK);
}

/* As execvp() looks for it. */
static bool find_program(const char *name, char path[PATH_MAX])
{
	const char *dirs = getenv("PATH");
	struct str rest = str_from(dirs ? dirs : "/bin:/usr/bin"), dir;

	snprintf(path, PATH_MAX, "%s", name);
	if (strchr(name, '/'))
		return is_program(path);
	while (str_split(&rest, ':', &dir)) {
		snprintf(path, PATH_MAX, "%.*s%s%s", STR_ARG(dir), dir.len ? "/" : "", name);
		if (is_program(path))
			return true;
	}
	return false;
}

/* The likes of taskset and sh -c run what their arguments name. */
static struct error *add_named_programs(struct probed_files *f, struct str argument)
{
	for (struct str word; str_word(&argument, &word);) {
		char name[PATH_MAX], path[PATH_MAX];
		struct probed_file *file;

		snprintf(name, sizeof(name), "%.*s", (int)strcspn(word.ptr, " \t\n;&|"), word.ptr);
		if (find_program(name, path))
			TRY(add_path(f, path, true, &file));
	}
	return NULL;
}

struct error *files_add_command(struct probed_files *f, const char *const *argv)
{
	struct probed_file *file;
	char path[PATH_MAX];
	size_t programs;

	for (const char *const *arg = argv; *arg; arg++) {
		if (find_program(*arg, path))
			TRY(add_path(f, path, true, &file));
		else if (arg > argv)
			TRY(add_named_programs(f, str_from(*arg)));
	}
	programs = f->all.len;
	for (size_t i = 0; i < programs; i++) {
		TRY(probed_file_open(f, f->all.items[i]));
		if (f->all.items[i]->object)
			TRY(add_libraries(f, f->all.items[i]));
	}
	return NULL;
}

static struct error *add_mapped(void *files, struct record *map)
{
	struct str path = record_str(map, F_PATH);
	char route[PATH_MAX];
	struct probed_file *file;

	if (!record_has(map, F_INO))
		return NULL;

	/* The first way leads also to a file that has been replaced, but takes more privilege. */
	snprintf(route, sizeof(route), "/proc/%" PRId64 "/map_files/%" PRIx64 "-%" PRIx64,
		 record_i64(map, F_PID), record_u64(map, F_START), record_u64(map, F_END));
	if (access(route, R_OK))
		snprintf(route, sizeof(route), "/proc/%" PRId64 "/root%.*s", record_i64(map, F_PID),
			 STR_ARG(path));
	return add_file(files, path, route, false, &file);
}

struct error *files_add_processes(struct probed_files *f, const pidvec *pids)
{
	vec_for_each(pid, pids) {
		char route[PATH_MAX], path[PATH_MAX];
		struct probed_file *file;
		ssize_t len;

		snprintf(route, sizeof(route), "/proc/%d/exe", *pid);
		len = readlink(route, path, sizeof(path));
		if (len > 0)
			TRY(add_file(f, (struct str){ path, (size_t)len }, route, true, &file));
	}
	return snapshot_processes(pids, 0, (struct sink){ add_mapped, f });
}

struct error *files_find(struct probed_files *f, const char *name, struct probed_file **out)
{
	vec_for_each(file, &f->all) {
		struct str rest = str_basename(str_from((*file)->path));

		*out = *file;
		if (!strcmp((*file)->path, name) ||
		    (str_eat(&rest, name) && (!rest.len || rest.ptr[0] == '.')))
			return NULL;
	}
	return add_path(f, name, false, out);
}

struct outsider_search {
	const struct probed_file *file;
	bool found;
};

static struct error *note_outsider(void *ctx, struct record *map)
{
	struct outsider_search *search = ctx;
	const struct elf_file *elf = object_executable(search->file->object);

	/* An overlay has device numbers of its own, so the name stands in for those. */
	search->found |= record_u64(map, F_INO) == elf->st.st_ino &&
			 str_eq(str_basename(record_str(map, F_PATH)),
				str_basename(search->file->image.path));
	return NULL;
}

static bool is_among(const pidvec *pids, pid_t wanted)
{
	vec_for_each(pid, pids)
		if (*pid == wanted)
			return true;
	return false;
}

bool probed_file_is_shared(const struct probed_file *file, const pidvec *pids)
{
	struct outsider_search search = { file, false };
	pidvec all = { 0 };

	search.found = !proc_processes(&all);
	vec_for_each(pid, &all)
		if (!search.found && !is_among(pids, *pid))
			error_free(snapshot_processes(&(pidvec){ pid, 1, 1 }, 0,
						      (struct sink){ note_outsider, &search }));
	vec_release(&all);
	return search.found;
}

void files_release(struct probed_files *f)
{
	vec_for_each(file, &f->all)
		object_free((*file)->object);
	vec_release(&f->all);
	strmap_release(&f->by_path);
	locator_free(f->locator);
}
