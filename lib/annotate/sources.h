/* The text of source lines, from the files that debug information names. */
#pragma once

#include "base/error.h"
#include "base/strmap.h"

/* Files with one kind of fault. */
struct faulty_files {
	struct str first;
	size_t count;
};

/* The caller sets the first three, and zeroes the rest. */
struct sources {
	const strvec *dirs;  /* are tried first, with ever less of each path */
	const char *sysroot; /* or NULL */
	uint64_t recorded;   /* since the epoch, or 0 */

	struct strmap files;
	struct faulty_files missing, changed;
};

/* An error unless each of the user's @dirs is there. */
struct error *sources_check_dirs(const strvec *dirs);

/* Lends line @number of @file, from 1. It is empty if it cannot be had. */
struct error *sources_line(struct sources *s, struct str file, uint32_t number, struct str *text);

/* Says which files were missing, or newer than the recording. */
void sources_report(const struct sources *s, const struct diag *diag);

void sources_release(struct sources *s);
