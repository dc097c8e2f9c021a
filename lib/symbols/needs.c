#include "symbols/needs.h"

#include "base/idmap.h"
#include "base/strmap.h"
#include "elf/build-id.h"
#include "elf/kallsyms.h"
#include "symbols/recorded-host.h"
#include "task/machine.h"

struct needs {
	struct machine *machine;
	char own_boot[BOOT_ID_MAX];

	/* Of the run in hand. */
	struct recorded_host host;
	uint64_t last_space;
	struct strmap_entry *kernel;

	struct idmap images; /* by index */
	bool has_addresses, has_trace;
	struct strmap kernels; /* "BUILDID BOOT", with a `number` that is 1 if it is needed */
	struct strmap pids;    /* with a `number` that is 1 if it ran here */
};

struct needs *needs_new(void)
{
	struct needs *n = calloc(1, sizeof(*n));

	if (!n || !(n->machine = machine_new())) {
		free(n);
		return NULL;
	}
	boot_id_read(n->own_boot);
	return n;
}

void needs_free(struct needs *n)
{
	if (!n)
		return;
	machine_free(n->machine);
	idmap_release(&n->images);
	strmap_release(&n->kernels);
	strmap_release(&n->pids);
	free(n);
}

static struct error *note_kernel(struct needs *n, const struct record *map)
{
	struct buf key = { 0 };

	buf_put_str(&key, record_str(map, F_BUILDID));
	buf_putc(&key, ' ');
	buf_puts(&key, n->host.boot);
	n->kernel = key.failed ? NULL : strmap_intern(&n->kernels, buf_str(&key), NULL);
	buf_release(&key);
	return n->kernel ? NULL : error_nomem();
}

static struct error *need_mapping(void *ctx, const struct mapping *map)
{
	struct needs *n = ctx;

	return !map->executable || idmap_put(&n->images, map->image->index, map->image) ?
		       NULL :
		       error_nomem();
}

static struct error *need_process(struct needs *n, int64_t pid)
{
	struct space *space = machine_space(n->machine, pid);
	struct strmap_entry *entry;

	if (space_id(space) == n->last_space)
		return NULL;
	n->last_space = space_id(space);
	entry = strmap_intern(&n->pids, STRMAP_KEY(pid), NULL);
	if (!entry)
		return error_nomem();
	entry->number |= !n->host.elsewhere;
	return space_visit_new(space, need_mapping, n);
}

static struct error *note_address(struct needs *n, const struct record *rec)
{
	struct space *kernel = machine_space(n->machine, KERNEL_PID);
	bool in_kernel = record_u64(rec, F_KDEPTH) || space_find(kernel, record_u64(rec, F_IP));

	n->has_addresses = true;
	if (in_kernel && n->kernel && !n->kernel->number) {
		n->kernel->number = 1;
		TRY(space_visit_new(kernel, need_mapping, n));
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
	if (rec->type == REC_RUN) {
		recorded_host_from_run(&n->host, rec);
		n->kernel = NULL;
	}
	if (is_kernel_map(rec))
		return note_kernel(n, rec);
	return record_has(rec, F_IP) || record_has(rec, F_STACK) ? note_address(n, rec) : NULL;
}

struct sink needs_sink(struct needs *n)
{
	return (struct sink){ needs_put, n };
}

/* Anonymous memory has no file to miss, and the kernel has its kallsyms. */
static bool must_have_file(const struct image *image)
{
	return !image->kernel && (image->buildid.len || image->mtime ||
				  (str_starts(image->path, "/") && !str_starts(image->path, "//")));
}

static struct error *gather_image(const struct gatherer *g, const struct image *image)
{
	struct elf_file *f = NULL;
	struct error *err = locate_executable(g->locator, image, &f);

	if (err && err->kind != ERROR_NEGATIVE)
		return err;
	if (must_have_file(image))
		diag_error(g->diag, err);
	else
		error_free(err);
	if (f && !image->buildid.len && !image->mtime) {
		diag_say(g->diag,
			 "%s: left out, since the stream has no build ID or time to find it by; "
			 "use --sysroot for it",
			 f->path);
		err = NULL;
	} else {
		err = gather_image_files(g, image, f);
	}
	elf_file_free(f);
	return err;
}

static bool is_running_kernel(struct str buildid)
{
	struct buf own = { 0 };
	bool same =
		kallsyms_running_build_id(&own) && build_id_matches(buf_str(&own), buildid, true);

	buf_release(&own);
	return same;
}

static struct error *gather_running_kernel(const struct needs *n, const struct image *image,
					   const struct gatherer *g)
{
	struct buf text = { 0 }, name = { 0 };
	struct error *missing = kallsyms_snapshot("/proc", &text), *err;

	kallsyms_name(&name, str_from(n->own_boot));
	err = buf_error(&name);
	if (!err && !missing)
		err = g->keeper.text(g->keeper.ctx, image, buf_cstr(&name), buf_str(&text));
	diag_error(g->diag, error_remedy(missing, "run as root to keep the kernel's symbols"));
	buf_release(&text);
	buf_release(&name);
	return err;
}

static struct error *gather_kernel(const struct needs *n, struct str key, const struct gatherer *g)
{
	struct str buildid, boot = key;
	struct error *err = NULL;
	struct image image;
	bool same_boot, running;
	char *path;

	str_split(&boot, ' ', &buildid);
	image = kallsyms_image(buildid);
	running = boot.len && str_is(boot, n->own_boot);
	TRY(locate_kallsyms(g->locator, buildid, boot, &path, &same_boot));
	if (path && (same_boot || !running))
		err = gather_text(g, &image, path);
	else if (running || is_running_kernel(buildid))
		err = gather_running_kernel(n, &image, g);
	else if (!buildid.len)
		diag_say(g->diag,
			 "the kernel is left out, since the stream has no build ID for it");
	else
		diag_say(g->diag, "no symbols for the kernel %.*s; run this where it was recorded",
			 STR_ARG(buildid));
	free(path);
	return err;
}

static struct error *gather_jit(const struct strmap_entry *process, const struct gatherer *g)
{
	struct error *err;
	int64_t pid;
	char *path;

	memcpy(&pid, process->key.ptr, sizeof(pid));
	TRY(locate_perf_map(g->locator, pid, process->number, &path));
	err = path ? gather_text(g, NULL, path) : NULL;
	free(path);
	return err;
}

struct error *needs_gather(struct needs *n, const struct gatherer *g)
{
	/* A hardware trace does not say whose code it ran until it is decoded. */
	bool all = n->has_trace || !n->has_addresses;

	for (size_t i = 0; i < machine_image_count(n->machine); i++)
		if (all || idmap_get(&n->images, i))
			TRY(gather_image(g, machine_image(n->machine, i)));
	for (size_t i = 0; i < strmap_len(&n->kernels); i++)
		if (all || strmap_at(&n->kernels, i)->number)
			TRY(gather_kernel(n, strmap_at(&n->kernels, i)->key, g));
	for (size_t i = 0; i < strmap_len(&n->pids); i++)
		TRY(gather_jit(strmap_at(&n->pids, i), g));
	return NULL;
}
