/* The directories that file things by build ID. For lib/elf alone. */
#pragma once

#include "base/arena.h"
#include "elf/locate.h"

struct locator {
	struct arena arena;  /* holds all the strings */
	const char *sysroot; /* or NULL */
	const char *cache;   /* our own, or NULL */
	strvec given;	     /* --debug-dir, in which any layout is welcome */
	strvec keyed;	     /* in debuginfod's layout: ID/NAME */
	strvec split;	     /* in the layout of GDB and perf: .build-id/xx/REST */
	strvec mirrors;	     /* that repeat the paths of executables, as /usr/lib/debug does */
};

/*
 * Appends to @stems, in @arena, the paths that are filed under the identity of
 * @image. They need not exist. Those of `split` directories lack any ".debug".
 */
struct error *keyed_places(const struct locator *l, const struct image *image, struct arena *arena,
			   strvec *stems);
struct error *split_places(const struct locator *l, const struct image *image, struct arena *arena,
			   strvec *stems);

/* If @path is in our cache, marks it as used, which keeps it there. */
void mark_used(const struct locator *l, const char *path);
