/* One address in one module, and the answers about it. Each is worked out once, when asked for. */
#pragma once

#include "symbols/module-internal.h"

struct site {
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

#define UNKNOWN_NAME "[unknown]"

/* Sets all the names of a site that needs no looking up. The strings end in NUL, and last. */
void site_preset(struct site *site, struct str name, struct str dso);

struct error *site_find_function(struct site *site);
struct error *site_find_frames(struct site *site, bool inlined);
struct error *site_find_src(struct site *site);
struct error *site_find_rules(struct site *site, const struct arch *arch);

/* Each fills in what it is named after; the second `function`, `innermost` and `dsos` too. */
static inline struct error *site_need_function(struct site *site)
{
	return likely(site->function.ptr) ? NULL : site_find_function(site);
}

static inline struct error *site_need_frames(struct site *site, bool inlined)
{
	return likely(site->frames.ptr) ? NULL : site_find_frames(site, inlined);
}

static inline struct error *site_need_src(struct site *site)
{
	return likely(site->src.ptr) ? NULL : site_find_src(site);
}

/* `rules` stays NULL where there is no code. */
static inline struct error *site_need_rules(struct site *site, const struct arch *arch)
{
	return likely(site->rules) ? NULL : site_find_rules(site, arch);
}

static inline struct str site_dso(const struct site *site)
{
	return site->module ? site->module->name : STR(UNKNOWN_NAME);
}

/* The module to blame if the site has no name, or NULL. What is not code is a stray word. */
static inline struct module *site_lacking(const struct site *site)
{
	return site->unnamed && site->executable ? site->module : NULL;
}

/* Is @frame what stands for an address without a name? */
bool is_unnamed_frame(struct str frame);
