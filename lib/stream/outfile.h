/*
 * The file behind an output. A regular file is written under no name and takes its place when it
 * is published, so that until then a failure or a signal leaves the old one as it was.
 *
 * It never takes the place of a program, of a part of a git repository, or of a file that this
 * process has read since outfile_open(), by whatever name and through whatever library. So open
 * it before the inputs.
 */
#pragma once

#include "base/error.h"

struct outfile {
	int fd;	    /* to write to */
	int old_fd; /* the regular file that is there, or -1 */
	bool is_private;
	bool is_regular; /* and named by the caller, not standard output */
	bool is_published;
	bool is_linkable; /* `fd` has no name, but lies in the right directory */
	bool is_watched;
	const char *name;
	char *path; /* with links followed */
};

/* A NULL @path is standard output. @name must outlive @f. Release @f whatever the outcome. */
struct error *outfile_open(struct outfile *f, const char *path, const char *name, bool is_private);

/* If @fd is open on the old file of an outfile, takes it over, so that it counts as no read. */
bool outfile_adopt(int fd);

/* An error if @path is the old file. */
struct error *outfile_check_input(const struct outfile *f, const char *path);

/* Puts the file in its place. What is written to `fd` later goes there too. */
struct error *outfile_publish(struct outfile *f);

void outfile_release(struct outfile *f);

/* Says why @name cannot be written, and what to do about it. */
struct error *outfile_failure(const char *name, int errnum);
