/*
 * A stage that fills the build-ID cache from debuginfod. It holds back the first record with an
 * address in a file until that file has come, so that a pbuildid after it finds it.
 */
#pragma once

#include "elf/locate.h"
#include "stream/record.h"

struct debuginfo_options {
	const char *urls; /* or NULL for $DEBUGINFOD_URLS */
	uint64_t timeout; /* in nanoseconds, or 0 for the default */
	bool kernel;	  /* get the kernel's and its modules' files too */
	struct locate_options locate;
};

struct debuginfo;

/* @options must outlive it. */
struct error *debuginfo_new(const struct debuginfo_options *options, const struct diag *diag,
			    struct sink next, struct debuginfo **out);

struct sink debuginfo_sink(struct debuginfo *d);

/* Frees @d and returns its trouble with servers and files, which never stops the stream. */
struct error *debuginfo_close(struct debuginfo *d);
