#include "model/cut-remedy.h"

#define FRAME_POINTERS "-fno-omit-frame-pointer"

/* A cause that has an `after` is about a file, whose name goes before that. */
static const struct {
	const char *before, *after;
} remedies[STACK_CUTS] = {
	[CUT_STACK_SIZE] = { .before = "deeper than their copies: raise pcapture --stack-size" },
	[CUT_COPY_LIMIT] = { .before =
				     "deeper than the kernel can copy: build with " FRAME_POINTERS },
	[CUT_UNREADABLE] = { .before =
				     "a page of the stack was not in memory, or could not be read" },
	[CUT_SIGNAL_STACK] = { .before =
				       "a signal handler ran on its own stack: build what it interrupts "
				       "with " FRAME_POINTERS },
	[CUT_NO_CFI] = { "code in ",
			 " has no unwinding tables: build it with them, or with frame pointers" },
	[CUT_NO_FILE] = { "pbuildid lacked the file ",
			  ": point --debug-dir or --sysroot at a copy" },
	[CUT_NO_CODE] = { .before = "a return address was outside all known code" },
	[CUT_FRAME_POINTER] = { "code in ",
				" keeps no frame pointer: capture with -g dwarf, or build it with " FRAME_POINTERS },
	[CUT_DEPTH] = { .before =
				"too many frames: capture with -g dwarf, or raise kernel.perf_event_max_stack" },
	[CUT_PROCESSOR] = { .before =
				    "copies from this processor cannot be unwound: capture with -g fp" },
};

static enum stack_cut heaviest_cause(const struct view *v)
{
	uint64_t weights[STACK_CUTS] = { 0 };
	enum stack_cut heaviest = CUT_NONE;

	vec_for_each(s, &v->stacks)
		weights[(*s)->cut] += (*s)->cut ? view_weight(v, (*s)->tally) : 0;
	for (enum stack_cut cut = CUT_NONE; cut < STACK_CUTS; cut++)
		if (weights[cut] > weights[heaviest])
			heaviest = cut;
	return heaviest;
}

/* Weighs the files in which the stacks end that were cut for @cause. */
static bool weigh_files(const struct view *v, enum stack_cut cause, struct strmap *files)
{
	vec_for_each(s, &v->stacks) {
		struct strmap_entry *file;

		if ((*s)->cut != cause)
			continue;
		file = strmap_intern(files, profile_frame(v->profile, *s, 0)->dso, NULL);
		if (!file)
			return false;
		file->number += view_weight(v, (*s)->tally);
	}
	return true;
}

struct error *cut_remedy(const struct view *v, struct arena *arena, const char **out)
{
	enum stack_cut cause = heaviest_cause(v);
	struct strmap files = { 0 };

	*out = remedies[cause].before;
	if (!remedies[cause].after)
		return NULL;
	*out = NULL;
	if (weigh_files(v, cause, &files))
		*out = arena_printf(arena, "%s%s%s", remedies[cause].before,
				    strmap_greatest(&files)->key.ptr, remedies[cause].after);
	strmap_release(&files);
	return *out ? NULL : error_nomem();
}
