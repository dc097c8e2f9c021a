#include "unwind/last-walk.h"

static bool is_unchanged(const struct frame *f, struct saved_word word)
{
	uint64_t value;

	return frame_read(f, word.addr, sizeof(value), &value) && value == word.value;
}

size_t last_walk_find(struct last_walk *w, const struct frame *f, const struct walked_frame *here)
{
	const struct walked_frame *old;
	size_t count;

	while (w->ahead && w->frames[w->ahead - 1].sp < here->sp)
		w->ahead--;
	count = w->ahead;
	if (!count || f->sp_guessed)
		return 0;
	old = &w->frames[count - 1];
	if (old->rules != here->rules || old->sp != here->sp || old->fp != here->fp)
		return 0;
	while (w->ahead) {
		old = &w->frames[--w->ahead];
		if (!is_unchanged(f, old->link) || !is_unchanged(f, old->outer_fp))
			return 0;
	}
	return count;
}

static bool is_usual(const struct arch *arch, const struct frame_rules *rules)
{
	return rules->pushed && !rules->signal && !rules->guessed && !rules->inferred &&
	       rules->cfa.kind == RULE_REGISTER &&
	       (rules->cfa.from == arch->sp || rules->cfa.from == arch->fp) &&
	       !rules_find(rules, arch->sp);
}

static bool read_saved(const struct frame *f, uint64_t cfa, const struct rule *rule,
		       struct saved_word *word)
{
	word->addr = cfa + (uint64_t)rule->offset;
	return frame_read(f, word->addr, sizeof(word->value), &word->value);
}

void last_walk_add(struct last_walk *w, const struct arch *arch, const struct frame *f,
		   const struct walked_frame *step)
{
	const struct rule *link = rules_find(step->rules, step->rules->return_reg);
	const struct rule *fp = rules_find(step->rules, arch->fp);
	struct walked_frame *fresh;

	if (w->nfresh == LAST_WALK_MAX)
		w->nfresh = 0;
	fresh = &w->fresh[w->nfresh++];
	*fresh = *step;

	/* No walk may skip an unusual step, so those that led to it are of no use. */
	if (!is_usual(arch, step->rules) || !read_saved(f, step->cfa, link, &fresh->link) ||
	    !read_saved(f, step->cfa, fp ?: link, &fresh->outer_fp))
		w->nfresh = 0;
}

void last_walk_finish(struct last_walk *w, size_t kept)
{
	for (w->len = kept; w->nfresh && w->len < LAST_WALK_MAX;)
		w->frames[w->len++] = w->fresh[--w->nfresh];
}
