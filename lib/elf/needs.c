#include "elf/needs.h"

#include <limits.h>
#include <unistd.h>

#include "base/file.h"
#include "base/idmap.h"
#include "base/table.h"
#include "elf/build-id.h"
#include "elf/cache.h"
#include "elf/identity.h"
#include "elf/kallsyms.h"
#include "task/machine.h"

#define TEXT_MAX GIB
#define KERNEL_NOTES "/sys/kernel/notes"

enum { BOOT_ID_MAX = 64 };

struct needs {
	struct machine *machine;
	char own_boot[BOOT_ID_MAX];

	/* Of the run in hand. */
	struct str boot;
	bool local;
	uint64_t last_space;
	struct table_entry *kernel;

	struct idmap images; /* by index */
	bool has_addresses, has_trace;
	struct table kernels; /* "BUILDID BOOT", with a `number` that is 1 if it is needed */
	struct table pids;    /* with a `number` that is 1 if it ran here */
};

struct needs *needs_new(void)
{
	struct needs *n = calloc(1, sizeof(*n));

	if (!n || !(n->machine = machine_new())) {
		free(n);
		return NULL;
	}
	if (!file_read_value(n->own_boot, sizeof(n->own_boot), "/proc/sys/kernel/random/boot_id"))
		*n->own_boot = '\0';
	n->local = true;
	return n;
}

void needs_free(struct needs *n)
{
	if (!n)
		return;
	machine_free(n->machine);
	idmap_release(&n->images);
	table_release(&n->kernels);
	table_release(&n->pids);
	free(n);
}

static bool is_own_host(struct str host)
{
	char name[HOST_NAME_MAX + 1];

	return !host.len || (!gethostname(name, sizeof(name)) && str_is(host, name));
}

static struct error *start_run(struct needs *n, const struct record *run)
{
	n->boot = arena_str(&n->kernels.arena, record_str(run, F_BOOT));
	n->local =
		n->boot.len ? str_is(n->boot, n->own_boot) : is_own_host(record_str(run, F_HOST));
	n->kernel = NULL;
	return n->boot.ptr ? NULL : error_nomem();
}

static struct error *note_kernel(struct needs *n, const struct record *map)
{
	struct buf key = { 0 };

	buf_put_str(&key, record_str(map, F_BUILDID));
	buf_putc(&key, ' ');
	buf_put_str(&key, n->boot);
	n->kernel = key.failed ? NULL : table_intern(&n->kernels, buf_str(&key), NULL);
	buf_release(&key);
	return n->kernel ? NULL : error_nomem();
}

static struct error *need_space(struct needs *n, const struct space *space)
{
	for (size_t i = 0; space && i < space->len; i++) {
		struct image *image = space->maps[i].image;

		if (space->maps[i].executable && !idmap_put(&n->images, image->index, image))
			return error_nomem();
	}
	return NULL;
}

static struct error *need_process(struct needs *n, int64_t pid)
{
	const struct space *space = machine_space(n->machine, pid);
	struct table_entry *entry;

	if (space_id(space) == n->last_space)
		return NULL;
	n->last_space = space_id(space);
	entry = table_intern(&n->pids, TABLE_KEY(pid), NULL);
	if (!entry)
		return error_nomem();
	entry->number |= n->local;
	return need_space(n, space);
}

static struct error *note_address(struct needs *n, const struct record *rec)
{
	const struct space *kernel = machine_space(n->machine, KERNEL_PID);
	bool in_kernel = record_u64(rec, F_KDEPTH) || space_find(kernel, record_u64(rec, F_IP));

	n->has_addresses = true;
	if (in_kernel && n->kernel && !n->kernel->number) {
		n->kernel->number = 1;
		TRY(need_space(n, kernel));
	}
	return need_process(n, record_has(rec, F_PID) ?
				       record_i64(rec, F_PID) :
				       machine_pid_of(n->machine, record_i64(rec, F_TID)));
}

static bool is_kernel_map(const struct record *rec)
{
	return rec->type == REC_MAP && record_i64(rec, F_PID) == KERNEL_PID &&
	       (record_has(rec, F_ANCHOR) || str_starts(record_str(rec, F_PATH), "[kernel"));
}

static struct error *needs_put(void *ctx, struct record *rec)
{
	struct needs *n = ctx;

	TRY(machine_apply(n->machine, rec));
	n->has_trace |= rec->type == REC_AUX;
	if (rec->type == REC_RUN)
		return start_run(n, rec);
	if (is_kernel_map(rec))
		return note_kernel(n, rec);
	return record_has(rec, F_IP) || record_has(rec, F_STACK) ? note_address(n, rec) : NULL;
}

struct sink needs_sink(struct needs *n)
{
	return (struct sink){ needs_put, n };
}

/* Files @f under its own build ID if it has one, since that of @image may be inexact. */
static struct error *keep(struct keeper keeper, const struct image *image, const struct elf_file *f,
			  const char *name)
{
	const struct image exact = { .buildid = f->buildid };

	return keeper.elf(keeper.ctx, f->buildid.len ? &exact : image, f, name);
}

static struct error *gather_alt(const struct locator *l, const struct elf_file *debug,
				struct keeper keeper)
{
	struct elf_file *alt;
	struct error *err;

	TRY(locate_alt(l, debug, &alt));
	err = alt ? keep(keeper, NULL, alt, CACHE_DEBUGINFO) : NULL;
	elf_file_free(alt);
	return err;
}

/* @f may be NULL. */
static struct error *gather(const struct locator *l, const struct image *image,
			    const struct elf_file *f, struct keeper keeper)
{
	struct error *err = NULL;
	struct elf_file *debug;

	if (f)
		TRY(keep(keeper, image, f,
			 elf_file_has_code(f) ? CACHE_EXECUTABLE : CACHE_DEBUGINFO));
	TRY(locate_debug(l, image, f, &debug));
	if (debug)
		err = keep(keeper, image, debug, CACHE_DEBUGINFO);
	if (!err && (debug || f))
		err = gather_alt(l, debug ? debug : f, keeper);
	elf_file_free(debug);
	return err;
}

struct error *gather_file(const struct locator *l, const struct elf_file *f, struct keeper keeper)
{
	struct image image = { .path = str_from(f->path) };
	char dev[DEV_TEXT_MAX];

	image_identify(&image, f, dev);
	return gather(l, &image, f, keeper);
}

/* Anonymous memory has no file to miss, and the kernel has its kallsyms. */
static bool must_have_file(const struct image *image)
{
	return !image->kernel && (image->buildid.len || image->mtime ||
				  (str_starts(image->path, "/") && !str_starts(image->path, "//")));
}

static struct error *gather_image(const struct locator *l, const struct image *image,
				  struct keeper keeper, const struct diag *diag)
{
	struct elf_file *f = NULL;
	struct error *err = locate_executable(l, image, &f);

	if (err && err->kind != ERROR_NEGATIVE)
		return err;
	if (must_have_file(image))
		diag_error(diag, err);
	else
		error_free(err);
	if (f && !image->buildid.len && !image->mtime) {
		diag_say(diag,
			 "%s: left out, since the stream has no build ID or time to find it by; "
			 "use --sysroot for it",
			 f->path);
		err = NULL;
	} else {
		err = gather(l, image, f, keeper);
	}
	elf_file_free(f);
	return err;
}

static struct error *gather_text(struct keeper keeper, const struct image *image, const char *path)
{
	struct buf text = { 0 };
	struct error *err = file_read(path, TEXT_MAX, &text);

	if (!err)
		err = keeper.text(keeper.ctx, image, str_basename(str_from(path)).ptr,
				  buf_str(&text));
	buf_release(&text);
	return err;
}

static bool is_running_kernel(struct str buildid)
{
	struct buf notes = { 0 }, own = { 0 };
	bool same;

	error_free(file_read(KERNEL_NOTES, MIB, &notes));
	same = build_id_from_notes(buf_str(&notes), &own) &&
	       build_id_matches(buf_str(&own), buildid, true);
	buf_release(&notes);
	buf_release(&own);
	return same;
}

static struct error *gather_running_kernel(const struct needs *n, const struct image *image,
					   struct keeper keeper, const struct diag *diag)
{
	struct buf text = { 0 }, name = { 0 };
	struct error *missing = kallsyms_snapshot("/proc", &text), *err;

	kallsyms_name(&name, str_from(n->own_boot));
	err = buf_error(&name);
	if (!err && !missing)
		err = keeper.text(keeper.ctx, image, buf_cstr(&name), buf_str(&text));
	diag_error(diag, error_remedy(missing, "run as root to keep the kernel's symbols"));
	buf_release(&text);
	buf_release(&name);
	return err;
}

static struct error *gather_kernel(const struct needs *n, struct str key, const struct locator *l,
				   struct keeper keeper, const struct diag *diag)
{
	struct str buildid, boot = key;
	struct error *err = NULL;
	struct image image;
	bool same_boot, running;
	char *path;

	str_split(&boot, ' ', &buildid);
	image = kallsyms_image(buildid);
	running = boot.len && str_is(boot, n->own_boot);
	TRY(locate_kallsyms(l, buildid, boot, &path, &same_boot));
	if (path && (same_boot || !running))
		err = gather_text(keeper, &image, path);
	else if (running || is_running_kernel(buildid))
		err = gather_running_kernel(n, &image, keeper, diag);
	else
		diag_say(diag, "no symbols for the kernel %.*s; run this where it was recorded",
			 STR_ARG(buildid));
	free(path);
	return err;
}

static struct error *gather_jit(const struct table_entry *process, const struct locator *l,
				struct keeper keeper)
{
	struct error *err;
	int64_t pid;
	char *path;

	memcpy(&pid, process->key.ptr, sizeof(pid));
	TRY(locate_perf_map(l, pid, process->number, &path));
	err = path ? gather_text(keeper, NULL, path) : NULL;
	free(path);
	return err;
}

struct error *needs_gather(struct needs *n, const struct locator *l, struct keeper keeper,
			   const struct diag *diag)
{
	/* A hardware trace does not say whose code it ran until it is decoded. */
	bool all = n->has_trace || !n->has_addresses;

	for (size_t i = 0; i < machine_image_count(n->machine); i++)
		if (all || idmap_get(&n->images, i))
			TRY(gather_image(l, machine_image(n->machine, i), keeper, diag));
	for (size_t i = 0; i < table_len(&n->kernels); i++)
		if (all || table_at(&n->kernels, i)->number)
			TRY(gather_kernel(n, table_at(&n->kernels, i)->key, l, keeper, diag));
	for (size_t i = 0; i < table_len(&n->pids); i++)
		TRY(gather_jit(table_at(&n->pids, i), l, keeper));
	return NULL;
}
