/* The directories that file things by build ID, which locate.h searches. */
#pragma once

#include "base/arena.h"
#include "base/options.h"
#include "elf/listings.h"
#include "stream/image.h"

struct locate_options {
	const char *sysroot; /* or NULL */
	strvec debug_dirs;
};

/* The options of every tool that reads executables. The caller releases `debug_dirs`. */
/* clang-format off */
#define LOCATE_OPTIONS(opts) \
	OPT_STRING(0, "sysroot", "DIR", &(opts)->sysroot, "look for the recorded paths under DIR"), \
	OPT_LIST(0, "debug-dir", "DIR", &(opts)->debug_dirs, \
		 "look for executables and debug files in DIR too")
/* clang-format on */

struct locator {
	struct arena arena;  /* holds all the strings */
	const char *sysroot; /* or NULL */
	const char *cache;   /* our own, or NULL */
	strvec given;	     /* --debug-dir, in which any layout is welcome */
	strvec keyed;	     /* in debuginfod's layout: ID/NAME */
	strvec split;	     /* in the layout of GDB and perf: .build-id/xx/REST */
	strvec mirrors;	     /* that repeat the paths of executables, as /usr/lib/debug does */
	struct listings *listings; /* of all but `cache`, to which a capture may be adding */
};

/* Copies @opts, which may be NULL. A directory that they name must exist. */
struct error *locator_new(const struct locate_options *opts, struct locator **out);

/* Accepts NULL. */
void locator_free(struct locator *l);

/*
 * Appends to @stems, in @arena, the paths that are filed under the identity of
 * @image. They need not exist. Those of `split` directories lack any ".debug".
 */
struct error *keyed_places(const struct locator *l, const struct image *image, struct arena *arena,
			   strvec *stems);
struct error *split_places(const struct locator *l, const struct image *image, struct arena *arena,
			   strvec *stems);

/* Is @path in our own? @l may be NULL. */
bool is_in_cache(const struct locator *l, const char *path);
