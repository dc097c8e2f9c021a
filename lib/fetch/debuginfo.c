#include "fetch/debuginfo.h"

#include "base/cursor.h"
#include "elf/cache.h"
#include "fetch/download.h"
#include "task/machine.h"

/* perf pads a build ID with zeroes to 20 bytes. Linkers make them in steps of 4. */
#define PADDING_STEP "00000000"

struct debuginfo {
	const struct debuginfo_options *options;
	const struct diag *diag;
	struct sink next;
	struct machine *machine;
	struct locator *locator;
	struct cache *cache;
	struct downloader *downloader; /* NULL if there is no server */
	struct error *trouble;	       /* the latest; earlier ones went to the diag */
	size_t traced;		       /* how many images a hardware trace has asked for */
	bool left_kernel_out;
};

static void note_trouble(struct debuginfo *d, struct error *err)
{
	if (!err)
		return;
	diag_error(d->diag, d->trouble);
	d->trouble = err;
}

/* Sets *@out, which the caller frees, if the file came and is now in the cache. */
static struct error *get(struct debuginfo *d, const struct image *image, enum download_kind kind,
			 struct str buildid, struct elf_file **out)
{
	const char *what = kind == DOWNLOAD_EXECUTABLE ? "executable" : "debug file";
	const char *shown = str_basename(image->path).ptr;

	TRY(download(d->downloader, kind, buildid, shown, out));
	while (!*out && image->inexact && str_ends(buildid, PADDING_STEP)) {
		buildid.len -= strlen(PADDING_STEP);
		if (!str_ends(buildid, PADDING_STEP))
			TRY(download(d->downloader, kind, buildid, shown, out));
	}
	if (*out)
		TRY(cache_add(d->cache, *out, -1));
	if (*out || !downloader_gave_up(d->downloader))
		diag_say(d->diag, "%s: %s %s", image->path.ptr,
			 *out ? "got its" : "no server has its", what);
	return NULL;
}

static struct error *get_alt(struct debuginfo *d, const struct elf_file *debug)
{
	struct buf hex = { 0 };
	struct image alt = { .path = read_altlink(debug, &hex) };
	struct elf_file *file = NULL;
	struct error *err = buf_error(&hex) ?: locate_alt(d->locator, debug, &file);

	if (err && err->kind == ERROR_NEGATIVE) {
		error_free(err);
		err = get(d, &alt, DOWNLOAD_DEBUGINFO, buf_str(&hex), &file);
	}
	elf_file_free(file);
	buf_release(&hex);
	return err;
}

/* @executable may be NULL. */
static struct error *get_debug(struct debuginfo *d, const struct image *image,
			       const struct elf_file *executable)
{
	struct elf_file *debug = NULL;
	struct error *err = NULL;

	if (executable && elf_file_has_dwarf(executable))
		return get_alt(d, executable);
	TRY(locate_debug(d->locator, image, executable, &debug));
	if (!debug || !elf_file_has_dwarf(debug)) {
		elf_file_free(debug);
		err = get(d, image, DOWNLOAD_DEBUGINFO,
			  executable ? executable->buildid : image->buildid, &debug);
	}
	if (!err && debug)
		err = get_alt(d, debug);
	elf_file_free(debug);
	return err;
}

static struct error *get_files(struct debuginfo *d, const struct image *image)
{
	struct elf_file *executable = NULL;
	struct error *err = locate_executable(d->locator, image, &executable);

	if (err && err->kind == ERROR_NEGATIVE) {
		error_free(err);
		err = image->kernel ?
			      NULL :
			      get(d, image, DOWNLOAD_EXECUTABLE, image->buildid, &executable);
	}
	note_trouble(d, error_at(err, "%s", image->path.ptr));
	err = get_debug(d, image, executable);
	elf_file_free(executable);
	return err;
}

static void need_image(struct debuginfo *d, struct image *image)
{
	if (image->priv)
		return;
	image->priv = d;
	if (!image->buildid.len)
		return;
	if (image->kernel && !d->options->kernel)
		d->left_kernel_out = true;
	else
		note_trouble(d, error_at(get_files(d, image), "%s", image->path.ptr));
}

static void need_address(struct debuginfo *d, int64_t pid, uint64_t address)
{
	const struct mapping *map = machine_find(d->machine, pid, address);

	if (map)
		need_image(d, map->image);
}

static bool is_pending(const struct mapping *map)
{
	return map->executable && !map->image->priv;
}

/* The callers in a stack that is not unwound yet are among its words that point to code. */
static void need_callers(struct debuginfo *d, const struct space *space, struct str words,
			 size_t size)
{
	struct cursor c = cursor_on(words.ptr, words.len);

	while (cursor_left(&c) >= size) {
		const struct mapping *map = space_find(space, cursor_uint(&c, size));

		if (map && is_pending(map))
			need_image(d, map->image);
	}
}

static void need_record(struct debuginfo *d, const struct record *rec)
{
	int64_t pid = record_has(rec, F_PID) ? record_i64(rec, F_PID) :
					       machine_pid_of(d->machine, record_i64(rec, F_TID));
	const struct space *space = machine_space(d->machine, pid);
	struct addrs stack = record_addrs(rec, F_STACK);

	if (record_has(rec, F_IP))
		need_address(d, pid, record_u64(rec, F_IP));
	if (record_has(rec, F_TARGET))
		need_address(d, pid, record_u64(rec, F_TARGET));
	for (size_t i = 0; i < stack.len; i++)
		need_address(d, pid, stack.at[i]);
	need_callers(d, space, record_str(rec, F_REGS), sizeof(uint64_t));
	need_callers(d, space, record_str(rec, F_USTACK),
		     record_u64(rec, F_ABI) == 32 ? sizeof(uint32_t) : sizeof(uint64_t));
}

static struct error *put(void *ctx, struct record *rec)
{
	struct debuginfo *d = ctx;

	if (!d->downloader)
		return sink_put(d->next, rec);
	TRY(machine_apply(d->machine, rec));
	/* A hardware trace does not say whose code it ran until it is decoded. */
	while (rec->type == REC_AUX && d->traced < machine_image_count(d->machine))
		need_image(d, machine_image(d->machine, d->traced++));
	if (record_has(rec, F_IP) || record_has(rec, F_STACK))
		need_record(d, rec);
	return sink_put(d->next, rec);
}

struct sink debuginfo_sink(struct debuginfo *d)
{
	return (struct sink){ put, d };
}

struct error *debuginfo_new(const struct debuginfo_options *options, const struct diag *diag,
			    struct sink next, struct debuginfo **out)
{
	struct debuginfo *d = calloc(1, sizeof(*d));
	struct error *err;

	if (!d)
		return error_nomem();
	*d = (struct debuginfo){ .options = options, .diag = diag, .next = next };
	d->machine = machine_new();
	err = d->machine ? locator_new(&options->locate, &d->locator) : error_nomem();
	if (err)
		return error_worst(err, debuginfo_close(d));

	/* With nowhere to ask or to keep files, a capture under way must still not be lost. */
	d->trouble = cache_open(&d->cache);
	if (!d->trouble && !cache_limit(d->cache))
		d->trouble = error_new("the cache is turned off; unset " CACHE_LIMIT_VARIABLE);
	if (!d->trouble)
		d->trouble = downloader_new(options->urls, options->timeout, diag, &d->downloader);
	*out = d;
	return NULL;
}

struct error *debuginfo_close(struct debuginfo *d)
{
	struct error *err;

	if (!d)
		return NULL;
	if (d->left_kernel_out)
		diag_say(d->diag, "the kernel's debug files are large, and were left out; "
				  "--kernel gets them");
	note_trouble(d, cache_close(d->cache));
	err = d->trouble;
	downloader_free(d->downloader);
	locator_free(d->locator);
	machine_free(d->machine);
	free(d);
	return err;
}
