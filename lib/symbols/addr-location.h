/* One address in one module, and the answers about it. Each is worked out once, when asked for. */
#pragma once

#include "stream/frame-name.h"
#include "symbols/module.h"
#include "unwind/rules.h"

struct addr_location {
	struct module *module; /* NULL if nothing is mapped */
	uint64_t offset;       /* in the file, or else in the region */
	uint64_t addr;	       /* the module's own, if it is `placed` */
	bool placed, kernel, executable;
	bool unnamed; /* known along with `function` */

	/* A NULL pointer says that it has not been asked for. */
	struct str function; /* never an inlined one */
	struct str frames;   /* a LIST: the function, then those inlined into it */
	struct str innermost, src;
	struct str dsos, srcs;		    /* LISTs as long as `frames` */
	const struct frame_rules *rules[2]; /* at this address; and where a call ends with it */
};

/* Sets all the names of a location that needs no looking up. The strings end in NUL, and last. */
void location_preset(struct addr_location *loc, struct str name, struct str dso);

struct error *location_find_function(struct addr_location *loc);
struct error *location_find_frames(struct addr_location *loc, bool inlined);
struct error *location_find_src(struct addr_location *loc);
struct error *location_find_srcs(struct addr_location *loc);
struct error *location_find_rules(struct addr_location *loc, const struct arch *arch,
				  bool returned);

/* Each fills in what it is named after; the second `function`, `innermost` and `dsos` too. */
static inline struct error *location_need_function(struct addr_location *loc)
{
	return likely(loc->function.ptr) ? NULL : location_find_function(loc);
}

static inline struct error *location_need_frames(struct addr_location *loc, bool inlined)
{
	return likely(loc->frames.ptr) ? NULL : location_find_frames(loc, inlined);
}

static inline struct error *location_need_src(struct addr_location *loc)
{
	return likely(loc->src.ptr) ? NULL : location_find_src(loc);
}

/* Ask for `frames` first. */
static inline struct error *location_need_srcs(struct addr_location *loc)
{
	return likely(loc->srcs.ptr) ? NULL : location_find_srcs(loc);
}

/* `rules[returned]` stays NULL where there is no code. */
static inline struct error *location_need_rules(struct addr_location *loc, const struct arch *arch,
						bool returned)
{
	return likely(loc->rules[returned]) ? NULL : location_find_rules(loc, arch, returned);
}

static inline struct str location_dso(const struct addr_location *loc)
{
	return loc->module ? loc->module->name : STR(UNKNOWN_NAME);
}

/* The module to blame if the location has no name, or NULL. What is not code is a stray word. */
static inline struct module *location_lacking(const struct addr_location *loc)
{
	return loc->unnamed && loc->executable ? loc->module : NULL;
}
