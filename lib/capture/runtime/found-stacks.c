#include "capture/runtime/found-stacks.h"

#include "stream/stack-cut.h"

struct error *found_stacks_add(struct found_stacks *f, const struct record *sample,
			       struct found_stack *found)
{
	if (!found || !vec_push(&f->waiting, found)) {
		free(found);
		return error_nomem();
	}
	found->time = record_u64(sample, F_TIME);
	found->tid = record_i64(sample, F_TID);
	return NULL;
}

const struct found_stack *found_stacks_take(struct found_stacks *f, const struct record *sample)
{
	uint64_t time = record_u64(sample, F_TIME);
	size_t left = 0;

	free(f->lent);
	f->lent = NULL;
	vec_for_each(each, &f->waiting) {
		if (!f->lent && (*each)->time == time && (*each)->tid == record_i64(sample, F_TID))
			f->lent = *each;
		else if ((*each)->time < time)
			free(*each);
		else
			f->waiting.items[left++] = *each;
	}
	f->waiting.len = left;
	return f->lent;
}

void found_stacks_release(struct found_stacks *f)
{
	vec_for_each(each, &f->waiting)
		free(*each);
	vec_release(&f->waiting);
	free(f->lent);
}

static void replace_stack(const struct found_stack *found, struct record *sample)
{
	static const enum field native[] = { F_KDEPTH, F_REGMASK, F_REGS, F_USTACK, F_USPLIT };

	for (size_t i = 0; i < ARRAY_SIZE(native); i++)
		record_unset(sample, native[i]);
	record_set_text(sample, F_MODE, "user");
	record_set_u64(sample, F_IP, found->words[found->depth - 1]);
	record_set_addrs(sample, F_STACK, found->words, found->depth);
	record_set_cut(sample, found->cut ? CUT_DEPTH : CUT_NONE);
}

void found_stack_apply(const struct found_stack *found, const char *runtime, struct record *sample)
{
	if (found->inexact)
		record_set_u64(sample, F_INEXACT, 1);
	if (!found->depth)
		return;
	if (found->apart) {
		replace_stack(found, sample);
		return;
	}
	record_set_text(sample, F_RUNTIME, runtime);
	record_set_addrs(sample, F_RTSTACK, found->words, found->depth);
	record_set_addrs(sample, F_RTANCHORS, found->words + found->depth, found->depth);
}
