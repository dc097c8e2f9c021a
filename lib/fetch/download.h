/* Files from debuginfod servers, checked against the build ID that was asked for. */
#pragma once

#include "elf/file.h"

enum download_kind { DOWNLOAD_EXECUTABLE, DOWNLOAD_DEBUGINFO };

struct downloader;

/*
 * @urls may be NULL for $DEBUGINFOD_URLS, and @timeout, in nanoseconds, 0 for the default.
 * libdebuginfod takes its settings from the environment, so this changes that.
 */
struct error *downloader_new(const char *urls, uint64_t timeout, const struct diag *diag,
			     struct downloader **out);

/* Accepts NULL. */
void downloader_free(struct downloader *d);

/*
 * Sets *@out, which the caller frees, to NULL if no server has the file. After a server has
 * timed out or could not be reached, none is asked again, and *@out is always NULL.
 */
struct error *download(struct downloader *d, enum download_kind kind, struct str buildid,
		       const char *shown, struct elf_file **out);

bool downloader_gave_up(const struct downloader *d);
