/* The text of source lines, from the files that debug information names. */
#pragma once

#include "base/error.h"
#include "base/table.h"

/* The caller sets all but `files`, and zeroes that. */
struct sources {
	const strvec *dirs;  /* are tried first, with ever less of each path */
	const char *sysroot; /* or NULL */
	uint64_t recorded;   /* since the epoch, or 0; a file that is newer gets a remark */
	const struct diag *diag;
	struct table files;
};

/* Lends line @number of @file, from 1. It is empty if it cannot be had. */
struct error *sources_line(struct sources *s, struct str file, uint32_t number, struct str *text);

void sources_release(struct sources *s);
