#include "compare/joint.h"

#include <ctype.h>

#include "base/idmap.h"

#define UNNAMED "[unnamed]"

enum { PATH_MAX_DEPTH = 24, BOTH_SIDES = 1 << SIDE_BASE | 1 << SIDE_TARGET };

/* @places has, for each stack that has a share, its index plus one. */
static struct error *add_shares(struct joint *j, const runvec *runs, const struct view *v,
				enum side side, uint32_t *places)
{
	size_t first = j->shares.len;

	vec_for_each(run, runs) {
		vec_for_each(t, &(*run)->tallies) {
			struct share fresh = { profile_stack(v->profile, t->stack), side, 0, 0, 0 };

			if (!places[t->stack]) {
				if (!view_admits(v, fresh.stack))
					continue;
				if (!vec_push(&j->shares, fresh))
					return error_nomem();
				places[t->stack] = (uint32_t)j->shares.len;
			}
			j->shares.items[places[t->stack] - 1].weight += (double)t->period;
			j->shares.items[places[t->stack] - 1].samples += t->samples;
		}
	}
	for (size_t i = first; i < j->shares.len; i++)
		j->total[side] += j->shares.items[i].weight /= (double)runs->len;
	return NULL;
}

/* Notes on which sides each library is, and lists the functions that are in use. */
static struct error *survey(struct joint *j, const struct share *share, const struct profile *p)
{
	for (uint32_t i = 0; i < share->stack->depth; i++) {
		uint32_t *id = &j->ids[share->side][share->stack->frames[i]];
		struct strmap_entry *library;

		if (*id)
			continue;
		*id = UINT32_MAX;
		library =
			strmap_intern(&j->libraries, profile_frame(p, share->stack, i)->dso, NULL);
		if (!library || !vec_push(&j->used[share->side], share->stack->frames[i]))
			return error_nomem();
		library->number |= 1U << share->side;
	}
	return NULL;
}

/* What @dso, which either side must have, pairs on. */
static struct str library_key(const struct joint *j, struct str dso)
{
	const char *version = memmem(dso.ptr, dso.len, ".so.", 4);

	if (version)
		return str_span(dso.ptr, version + 3);
	if (str_starts(dso, "[") || str_ends(dso, ".so") || str_ends(dso, ".ko") ||
	    strmap_find(&j->libraries, dso)->number == BOTH_SIDES)
		return dso;
	return STR("");
}

/* The compiler makes and numbers the parts and copies of a function anew in each build. */
static struct str without_clone_suffix(struct str name)
{
	static const char *const marks[] = { ".cold.",	   ".constprop.", ".isra.",  ".llvm.",
					     ".lto_priv.", ".part.",	  ".__uniq." };

	if (name.len > strlen(".cold") && str_ends(name, ".cold"))
		name.len -= strlen(".cold");
	for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
		size_t len = strlen(marks[i]);
		const char *at = memmem(name.ptr, name.len, marks[i], len);

		if (at && at > name.ptr && isdigit((unsigned char)at[len]))
			name = str_span(name.ptr, at);
	}
	return name;
}

static struct str key_of(struct joint *j, const struct function *f)
{
	buf_clear(&j->key);
	list_add(&j->key, f->name);
	buf_put_str(&j->key, library_key(j, f->dso));
	return buf_str(&j->key);
}

bool joint_find(struct joint *j, const struct function *f, uint32_t *index)
{
	const struct strmap_entry *entry = NULL;

	if (f->dso.len && strmap_find(&j->libraries, f->dso))
		entry = strmap_find(&j->index, key_of(j, f));
	if (entry)
		*index = entry->index;
	return entry;
}

/* Addresses mean nothing from one build to the next, so a library's unnamed code is one whole. */
static struct error *join_functions(struct joint *j, enum side side, const struct profile *p)
{
	vec_for_each(i, &j->used[side]) {
		struct function f = p->functions.items[*i];
		const struct strmap_entry *entry;
		bool added;

		f.name = frame_is_unnamed(f.name) ? STR(UNNAMED) : without_clone_suffix(f.name);
		entry = strmap_intern(&j->index, key_of(j, &f), &added);
		if (!entry || j->key.failed || (added && !vec_push(&j->functions, f)))
			return error_nomem();
		j->ids[side][*i] = entry->index + 1;
	}
	return NULL;
}

struct error *joint_build(struct joint *j, const struct match *match,
			  const struct view views[SIDES])
{
	for (enum side s = 0; s < SIDES; s++) {
		const struct profile *p = views[s].profile;
		uint32_t *places = calloc(strmap_len(&p->stacks) + 1, sizeof(*places));
		struct error *err;

		j->ids[s] = calloc(p->functions.len + 1, sizeof(uint32_t));
		err = places && j->ids[s] ? add_shares(j, &match->runs[s], &views[s], s, places) :
					    error_nomem();
		free(places);
		TRY(err);
	}
	vec_for_each(share, &j->shares)
		TRY(survey(j, share, views[share->side].profile));
	TRY(join_functions(j, SIDE_TARGET, views[SIDE_TARGET].profile));
	return join_functions(j, SIDE_BASE, views[SIDE_BASE].profile);
}

static uint64_t call_at(const struct joint *j, const struct share *share, size_t level)
{
	uint64_t caller =
		level ? joint_frame(j, share->side, share->stack, level - 1) : j->functions.len;

	return caller << 32 | joint_frame(j, share->side, share->stack, level);
}

static struct error *anchor_by(struct joint *j, struct idmap calls[SIDES])
{
	vec_for_each(share, &j->shares)
		for (size_t level = 0; level <= share->stack->self; level++)
			if (!idmap_put(&calls[share->side], call_at(j, share, level), share))
				return error_nomem();
	vec_for_each(share, &j->shares) {
		const struct idmap *others =
			&calls[share->side == SIDE_BASE ? SIDE_TARGET : SIDE_BASE];
		size_t depth = share->stack->self + 1;

		while (depth && !idmap_get(others, call_at(j, share, depth - 1)))
			depth--;
		share->anchor = depth ? joint_frame(j, share->side, share->stack, depth - 1) :
					(uint32_t)j->functions.len;
	}
	return NULL;
}

struct error *joint_anchor(struct joint *j)
{
	struct idmap calls[SIDES] = { 0 };
	struct error *err = anchor_by(j, calls);

	for (enum side s = 0; s < SIDES; s++)
		idmap_release(&calls[s]);
	return err;
}

/* Is the stack of @share one that ends in the @len calls of @chain, which is leaf first? */
static bool ends_in(const struct joint *j, const struct share *share, const uint32_t *chain,
		    size_t len)
{
	if (share->stack->self + 1 < len)
		return false;
	for (size_t i = 0; i < len; i++)
		if (joint_frame(j, share->side, share->stack, share->stack->self - i) != chain[i])
			return false;
	return true;
}

/*
 * Sums the time added to @chain by its next caller, in @added, which has a last
 * place for stacks that go no further. Returns the place that has the most.
 */
static size_t likeliest_caller(const struct joint *j, const uint32_t *chain, size_t len,
			       double *added, double *all)
{
	size_t root = j->functions.len, best = root;

	memset(added, 0, (root + 1) * sizeof(*added));
	*all = 0;
	vec_for_each(s, &j->shares) {
		double weight = s->side == SIDE_TARGET ? s->weight : -s->weight;
		size_t left = s->stack->self + 1 - len;

		if (!ends_in(j, s, chain, len))
			continue;
		added[left ? joint_frame(j, s->side, s->stack, left - 1) : root] += weight;
		*all += weight;
	}
	for (size_t i = 0; i < root; i++)
		if (added[i] > added[best])
			best = i;
	return best;
}

struct error *joint_blame_path(const struct joint *j, uint32_t function, struct buf *path)
{
	double *added = calloc(j->functions.len + 1, sizeof(*added)), whole = 0, here;
	uint32_t chain[PATH_MAX_DEPTH] = { function };
	size_t len = 1, next;

	if (!added)
		return error_nomem();
	for (;; chain[len++] = (uint32_t)next) {
		next = likeliest_caller(j, chain, len, added, &here);
		whole = len == 1 ? here : whole;
		if (str_is(j->functions.items[chain[len - 1]].name, "main"))
			next = j->functions.len;
		if (next == j->functions.len || added[next] <= whole / 2 || len == PATH_MAX_DEPTH)
			break;
	}
	free(added);
	buf_clear(path);
	buf_puts(path, next == j->functions.len ? "" : "... > ");
	while (len--) {
		buf_put_str(path, j->functions.items[chain[len]].name);
		buf_puts(path, len ? " > " : "");
	}
	return buf_error(path);
}

static struct error *add_path(const struct joint *j, const struct share *share, pathvec *path,
			      struct callpaths *paths)
{
	for (uint32_t i = 0; i < share->stack->depth; i++)
		if (!vec_push(path,
			      j->functions.items[joint_frame(j, share->side, share->stack, i)]))
			return error_nomem();
	return callpaths_add(paths, path, share->side, share->weight, share->samples);
}

struct error *joint_add_paths(const struct joint *j, struct str label, struct callpaths *paths)
{
	pathvec path = { 0 };
	struct error *err = NULL;

	if (label.len && !vec_push(&path, (struct function){ label, STR("") }))
		return error_nomem();
	for (size_t i = 0; !err && i < j->shares.len; i++) {
		path.len = label.len > 0;
		err = add_path(j, &j->shares.items[i], &path, paths);
	}
	vec_release(&path);
	return err;
}

void joint_release(struct joint *j)
{
	vec_release(&j->shares);
	vec_release(&j->functions);
	for (enum side s = 0; s < SIDES; s++) {
		free(j->ids[s]);
		vec_release(&j->used[s]);
	}
	strmap_release(&j->index);
	strmap_release(&j->libraries);
	buf_release(&j->key);
}
