#include "fetch/download.h"

#include <ctype.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/number.h"
#include "elf/build-id.h"

#define DEFAULT_TIMEOUT (30 * NSEC_PER_SEC)

struct downloader {
	debuginfod_client *client;
	const struct diag *diag;
	uint64_t timeout;
	bool gave_up;

	/* Of the transfer in hand. */
	const char *shown;
	long bytes;
	uint64_t last_news;
	bool stalled;
};

static int on_progress(debuginfod_client *client, long done, long total)
{
	struct downloader *d = debuginfod_get_user_data(client);

	/* Until a server answers, it reports the turns of its loop, with no URL. */
	if (debuginfod_get_url(client) && done > d->bytes) {
		d->bytes = done;
		d->last_news = clock_now();
		diag_progress(d->diag, "%s: %ld of %ld KiB", d->shown, done / (long)KIB,
			      MAX(done, total) / (long)KIB);
	}
	d->stalled = clock_now() - d->last_news > d->timeout;
	return d->stalled;
}

static struct error *configure(struct downloader *d, const char *urls)
{
	char seconds[NUMBER_MAX];

	if (!d->timeout &&
	    !parse_duration(str_from(getenv(DEBUGINFOD_TIMEOUT_ENV_VAR)), &d->timeout))
		d->timeout = 0;
	d->timeout = d->timeout ?: DEFAULT_TIMEOUT;
	*format_u64(seconds, d->timeout / NSEC_PER_SEC + 1) = '\0';

	if ((urls && setenv(DEBUGINFOD_URLS_ENV_VAR, urls, true)) ||
	    setenv(DEBUGINFOD_TIMEOUT_ENV_VAR, seconds, true) ||
	    setenv(DEBUGINFOD_RETRY_LIMIT_ENV_VAR, "0", true) || !(d->client = debuginfod_begin()))
		return error_nomem();
	debuginfod_set_user_data(d->client, d);
	debuginfod_set_progressfn(d->client, on_progress);
	return NULL;
}

struct error *downloader_new(const char *urls, uint64_t timeout, const struct diag *diag,
			     struct downloader **out)
{
	struct downloader *d;
	struct error *err;

	if (!str_trim(str_from(urls ?: getenv(DEBUGINFOD_URLS_ENV_VAR))).len)
		return error_new("no debuginfod server is named; give --remote URL, or set "
				 "DEBUGINFOD_URLS");
	d = calloc(1, sizeof(*d));
	if (!d)
		return error_nomem();
	d->diag = diag;
	d->timeout = timeout;
	err = configure(d, urls);
	if (err)
		downloader_free(d);
	else
		*out = d;
	return err;
}

void downloader_free(struct downloader *d)
{
	if (!d)
		return;
	if (d->client)
		debuginfod_end(d->client);
	free(d);
}

bool downloader_gave_up(const struct downloader *d)
{
	return d->gave_up;
}

static struct error *failure(struct downloader *d, int errnum)
{
	if (errnum == ENOENT && !d->stalled)
		return NULL;
	if (errnum == EFBIG)
		return error_new("larger than " DEBUGINFOD_MAXSIZE_ENV_VAR " allows");
	d->gave_up = true;
	if (d->stalled || errnum == ETIME)
		return error_new("debuginfod timed out; try again, or raise --timeout");
	return error_os(errnum, "debuginfod");
}

/* The section headers come last, while the build ID is near the start. */
static bool is_whole(const struct elf_file *f)
{
	GElf_Ehdr header;

	return gelf_getehdr(f->elf, &header) && header.e_shoff <= f->bytes.len &&
	       (size_t)header.e_shnum * header.e_shentsize <= f->bytes.len - header.e_shoff;
}

static struct error *verify(int fd, const char *buildid, struct elf_file **out)
{
	struct error *err;

	TRY(elf_file_from_fd(fd, "the server's file", out));
	if (!is_whole(*out))
		err = error_new("the server's file is cut short, and was thrown away");
	else if (!build_id_matches((*out)->buildid, str_from(buildid), false))
		err = error_new("the server's file has the build ID '%s', not %s, and was thrown "
				"away",
				str_from((*out)->buildid.ptr).ptr, buildid);
	else
		return NULL;
	elf_file_free(*out);
	*out = NULL;
	return err;
}

static struct error *ask(struct downloader *d, enum download_kind kind, const char *hex,
			 struct elf_file **out)
{
	const unsigned char *id = (const unsigned char *)hex;
	char *path = NULL;
	struct error *err;
	int fd = kind == DOWNLOAD_EXECUTABLE ? debuginfod_find_executable(d->client, id, 0, &path) :
					       debuginfod_find_debuginfo(d->client, id, 0, &path);

	free(path);
	if (fd < 0)
		return failure(d, -fd);
	err = verify(fd, hex, out);
	close(fd);
	return err;
}

/* The library's own cache would keep a second copy, a wrong file, and every "no". */
static struct error *ask_afresh(struct downloader *d, enum download_kind kind, const char *hex,
				struct elf_file **out)
{
	char *dir;
	struct error *err = dir_scratch(&dir);

	if (err) {
		d->gave_up = true;
		return err;
	}
	err = setenv(DEBUGINFOD_CACHE_PATH_ENV_VAR, dir, true) ? error_nomem() :
								 ask(d, kind, hex, out);
	error_free(dir_remove(dir));
	free(dir);
	return err;
}

struct error *download(struct downloader *d, enum download_kind kind, struct str buildid,
		       const char *shown, struct elf_file **out)
{
	struct error *err;
	char *hex;

	*out = NULL;
	if (d->gave_up || !build_id_is_valid(buildid))
		return NULL;
	hex = str_dup(buildid);
	if (!hex)
		return error_nomem();
	for (char *digit = hex; *digit; digit++)
		*digit = (char)tolower((unsigned char)*digit);
	d->shown = shown;
	d->bytes = 0;
	d->stalled = false;
	d->last_news = clock_now();
	diag_progress(d->diag, "%s: asking", shown);
	err = ask_afresh(d, kind, hex, out);
	free(hex);
	return err;
}
