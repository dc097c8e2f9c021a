/* One address in one module, and the answers about it. Each is worked out once, when asked for. */
#pragma once

#include "stream/frame-name.h"
#include "symbols/module.h"

struct addr_location {
	struct module *module; /* NULL if nothing is mapped */
	uint64_t offset;       /* as the name of an unnamed address gives it */
	uint64_t addr;	       /* the module's own, if it is `placed` */
	bool placed, kernel, executable;
	bool unnamed; /* known along with `function` */

	/* A NULL pointer says that it has not been asked for. */
	struct str function; /* never an inlined one */
	struct str frames;   /* a LIST: the function, then those inlined into it */
	struct str innermost, src;
	struct str dsos; /* a LIST as long as `frames` */
	const struct frame_rules *rules;
};

/* Sets all the names of a location that needs no looking up. The strings end in NUL, and last. */
void location_preset(struct addr_location *loc, struct str name, struct str dso);

struct error *location_find_function(struct addr_location *loc);
struct error *location_find_frames(struct addr_location *loc, bool inlined);
struct error *location_find_src(struct addr_location *loc);
struct error *location_find_rules(struct addr_location *loc, const struct arch *arch);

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

/* `rules` stays NULL where there is no code. */
static inline struct error *location_need_rules(struct addr_location *loc, const struct arch *arch)
{
	return likely(loc->rules) ? NULL : location_find_rules(loc, arch);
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
