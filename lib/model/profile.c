#include "model/profile.h"

#include "base/hash.h"
#include "base/number.h"
#include "stream/event-name.h"

#define SPELLINGS_ENOUGH (16 * MIB)

enum { LENT_SPELLINGS = 1 << 14 };

/* What tells stacks apart, besides their frames. It has no padding. */
struct stack_traits {
	const struct strmap_entry *comm, *group;
	const struct sampled_event *event;
	uint32_t activity;
	uint16_t cut, raw;
};

const char *const activity_names[ACTIVITIES] = { "running", "blocked", "runnable", "preempted",
						 "waiting" };

int function_compare(const struct function *a, const struct function *b)
{
	int order = str_compare(a->name, b->name);

	return order ? order : str_compare(a->dso, b->dso);
}

static struct sampled_event *intern_event(struct profile *p, struct str name)
{
	struct strmap_entry *entry = strmap_intern(&p->events, name, NULL);
	struct sampled_event *e;

	if (!entry || entry->ptr)
		return entry ? entry->ptr : NULL;
	e = arena_alloc(&p->events.arena, sizeof(*e));
	if (!e)
		return NULL;
	*e = (struct sampled_event){ .name = entry->key,
				     .declared = SIZE_MAX,
				     .first = UINT64_MAX };
	e->waits = event_kind(name) == EVENT_WAIT;
	e->timed = e->waits || event_kind(name) == EVENT_CLOCK;
	e->exact = event_name_is(name, SIMULATED_EVENT);
	return entry->ptr = e;
}

struct error *profile_declare(struct profile *p, const struct record *event)
{
	struct str modifiers = record_str(event, F_MODIFIERS);
	struct sampled_event *e;

	if (!record_has(event, F_FREQ) && !record_has(event, F_PERIOD))
		return NULL;
	e = intern_event(p, record_str(event, F_NAME));
	if (!e)
		return error_nomem();
	e->declared = MIN(e->declared, strmap_len(&p->events) - 1);
	e->user_only |= memchr(modifiers.ptr, 'u', modifiers.len) &&
			!memchr(modifiers.ptr, 'k', modifiers.len);
	if (!record_has(event, F_TYPE) && str_starts(e->name, "instructions"))
		e->stride = record_u64(event, F_PERIOD);
	e->exact |= e->stride == 1;
	e->timed |= !e->total.samples && event_record_kind(event) == EVENT_CLOCK;
	e->frequency = record_u64(event, F_FREQ);
	e->active = true;
	return NULL;
}

struct error *profile_notice(struct profile *p, const struct record *sample,
			     struct sampled_event **event)
{
	struct str name = record_str(sample, F_EVENT);
	struct tally one = { sample_count(sample), sample_period(sample) };
	struct sampled_event *e = p->recent_event;

	if (unlikely(!e || !str_eq(e->name, name))) {
		e = p->recent_event = intern_event(p, name);
		if (!e)
			return error_nomem();
	}
	if (unlikely(e->total.period + one.period < one.period))
		return error_new("the periods of '%s' add up to more than 2^64", e->name.ptr);
	e->timed &= record_has(sample, F_PERIOD);
	e->summed |= record_has(sample, F_SAMPLES) && !record_has(sample, F_TIME);
	e->first = MIN(e->first, record_u64(sample, F_TIME));
	e->active = true;
	tally_add(&e->total, one);
	tally_add(&e->in_run, one);
	if (unlikely(record_u64(sample, F_INEXACT)))
		tally_add(&e->inexact, one);
	*event = e;
	return NULL;
}

struct error *profile_notice_unsampled(struct profile *p, const struct record *rec,
				       struct sampled_event **event, struct tally *worth)
{
	struct sampled_event *e = intern_event(p, record_str(rec, F_EVENT));
	double time = (double)record_u64(rec, F_DURATION), samples;

	if (!e)
		return error_nomem();
	worth->period = record_u64(rec, F_PERIOD);
	if (e->total.period + worth->period < worth->period)
		return error_new("the periods of '%s' add up to more than 2^64", e->name.ptr);
	if (e->frequency)
		samples = time * (double)e->frequency / NSEC_PER_SEC;
	else
		samples = (double)worth->period * (double)e->in_run.samples /
			  (double)MAX(e->in_run.period, 1);
	worth->samples = (uint64_t)MIN(MAX(samples + 0.5, 1), UINT32_MAX);
	tally_add(&e->total, *worth);
	e->unsampled[unsampled_cause(rec)] += time;
	e->unsampled_in_run += time;
	e->active = e->has_unsampled = true;
	*event = e;
	return NULL;
}

static bool push_frame(struct profile *p, struct str name, struct str dso)
{
	struct strmap_entry *entry;
	bool added;

	name = name.len ? name : STR(UNKNOWN_NAME);
	dso = dso.len ? dso : STR(UNKNOWN_NAME);
	buf_clear(&p->key);
	list_add(&p->key, name);
	buf_put_str(&p->key, dso);
	entry = p->key.failed ? NULL : strmap_intern(&p->function_ids, buf_str(&p->key), &added);
	if (!entry)
		return false;
	if (added) {
		struct function f = { { entry->key.ptr, name.len },
				      str_skip(entry->key, name.len + 1) };

		if (!vec_push(&p->functions, f))
			return false;
	}
	return vec_push(&p->frames, entry->index);
}

static bool push_address(struct profile *p, uint64_t address)
{
	char text[NUMBER_MAX];

	return push_frame(p, str_span(text, format_hex(text, address)), STR(""));
}

/* The best that @sample has of a stack. */
static enum field source_of(const struct record *sample)
{
	static const enum field choices[] = { F_FRAMES, F_SYM, F_STACK };

	for (size_t i = 0; i < ARRAY_SIZE(choices); i++)
		if (record_str(sample, choices[i]).len)
			return choices[i];
	return F_IP;
}

static size_t depth_of(const struct record *sample, enum field source)
{
	if (source == F_STACK)
		return record_addrs(sample, F_STACK).len;
	return source == F_FRAMES ? str_count(record_str(sample, F_FRAMES), '\0') : 1;
}

static bool has_dsos(const struct record *sample, enum field source)
{
	return source == F_FRAMES && record_has(sample, F_DSOS);
}

static bool push_frames(struct profile *p, const struct record *sample, enum field source)
{
	struct str names = record_str(sample, F_FRAMES), dsos = record_str(sample, F_DSOS);
	struct addrs addrs = record_addrs(sample, F_STACK);
	struct str name, dso;
	bool ok = true;

	p->frames.len = 0;
	switch (source) {
	case F_FRAMES:
		while (ok && list_next(&names, &name)) {
			if (!list_next(&dsos, &dso))
				dso = has_dsos(sample, source) ? STR("") :
								 record_str(sample, F_DSO);
			ok = push_frame(p, name, dso);
		}
		return ok;
	case F_STACK:
		for (size_t i = 0; ok && i < addrs.len; i++)
			ok = push_address(p, addrs.at[i]);
		return ok;
	default:
		if (source == F_IP && record_has(sample, F_IP))
			return push_address(p, record_u64(sample, F_IP));
		return push_frame(p, record_str(sample, F_SYM), record_str(sample, F_DSO));
	}
}

/* Every wait ends in the scheduler. What tells them apart is who entered the kernel. */
static uint32_t level_that_waits(const struct profile *p, const struct stack *s)
{
	for (uint32_t level = 1; level < s->depth; level++)
		if (dso_is_kernel(profile_frame(p, s, level)->dso))
			return dso_is_kernel(profile_frame(p, s, 0)->dso) ? s->depth - 1 :
									    level - 1;
	return s->depth - 1;
}

/* The key of @entry is @traits, then the frames. */
static struct stack *new_stack(struct profile *p, const struct strmap_entry *entry,
			       const struct stack_traits *traits)
{
	struct stack *s = arena_alloc(&p->stacks.arena, sizeof(*s));

	if (!s)
		return NULL;
	*s = (struct stack){
		.frames = (const void *)(entry->key.ptr + sizeof(*traits)),
		.depth = (uint32_t)p->frames.len,
		.comm = traits->comm->key.len ? traits->comm->key : STR(UNKNOWN_NAME),
		.group = traits->group->key,
		.event = traits->event,
		.activity = traits->activity,
		.cut = traits->cut,
		.raw = traits->raw,
		.index = entry->index,
	};
	s->self = s->activity == ACTIVITY_RUNNING ? s->depth - 1 : level_that_waits(p, s);
	return s;
}

static struct error *find_by_frames(struct profile *p, const struct record *sample,
				    const struct stack_traits *traits, void **out)
{
	enum field source = source_of(sample);
	struct strmap_entry *entry;

	if (source != F_IP && record_str(sample, source).len > STACK_DEPTH_MAX &&
	    depth_of(sample, source) > STACK_DEPTH_MAX)
		return error_new("a stack is deeper than the limit of %d frames", STACK_DEPTH_MAX);
	if (!push_frames(p, sample, source))
		return error_nomem();
	buf_clear(&p->key);
	buf_put_str(&p->key, STRMAP_KEY(*traits));
	buf_add(&p->key, p->frames.items, p->frames.len * sizeof(*p->frames.items));
	entry = p->key.failed ? NULL : strmap_intern(&p->stacks, buf_str(&p->key), NULL);
	if (entry && !entry->ptr)
		entry->ptr = new_stack(p, entry, traits);
	*out = entry ? entry->ptr : NULL;
	return *out ? NULL : error_nomem();
}

/* All that decides the stack of a sample. As a key, it is these three end to end. */
struct spelling {
	struct {
		struct stack_traits traits;
		uint32_t source, files;
		uint64_t frames_len;
	} head;
	struct str frames, files;
};

static bool is_spelt(struct str key, const struct spelling *s)
{
	const char *frames = key.ptr + sizeof(s->head);

	return key.len == sizeof(s->head) + s->frames.len + s->files.len &&
	       !memcmp(key.ptr, &s->head, sizeof(s->head)) &&
	       str_eq((struct str){ frames, s->frames.len }, s->frames) &&
	       str_eq((struct str){ frames + s->frames.len, s->files.len }, s->files);
}

static struct strmap_entry *intern_spelling(struct profile *p, const struct spelling *s)
{
	if (p->spelling_bytes > SPELLINGS_ENOUGH) {
		strmap_clear(&p->spellings);
		memset(p->lent, 0, LENT_SPELLINGS * sizeof(void *));
		p->spelling_bytes = 0;
	}
	buf_clear(&p->spelling);
	buf_put_str(&p->spelling, STRMAP_KEY(s->head));
	buf_put_str(&p->spelling, s->frames);
	buf_put_str(&p->spelling, s->files);
	return p->spelling.failed ? NULL :
				    strmap_intern(&p->spellings, buf_str(&p->spelling), NULL);
}

/*
 * A sample that is spelt like a recent one has its stack, without a look at any frame. A binary
 * stream lends a value from the same address each time, which tells what to compare it with.
 * That saves 11% to 19% of the CPU time of folding named samples.
 */
static struct strmap_entry *find_spelling(struct profile *p, const struct record *sample,
					  const struct stack_traits *traits)
{
	enum field source = source_of(sample), files = has_dsos(sample, source) ? F_DSOS : F_DSO;
	uint64_t ip = record_u64(sample, F_IP);
	struct str frames = source == F_IP ? STRMAP_KEY(ip) : record_str(sample, source);
	struct spelling s = { { *traits, source, files, frames.len },
			      frames,
			      record_str(sample, files) };
	struct strmap_entry **lent;

	if (!p->lent)
		p->lent = calloc(LENT_SPELLINGS, sizeof(void *));
	if (!p->lent)
		return NULL;
	lent = &p->lent[hash_u64((uintptr_t)frames.ptr + (uintptr_t)traits->comm) % LENT_SPELLINGS];
	if (!*lent || !is_spelt((*lent)->key, &s))
		*lent = intern_spelling(p, &s);
	return *lent;
}

/* NULL when memory runs out. */
static inline const struct strmap_entry *keep_string(struct profile *p, struct str text,
						     const struct strmap_entry **recent)
{
	if (!*recent || !str_eq((*recent)->key, text))
		*recent = strmap_intern(&p->strings, text, NULL);
	return *recent;
}

struct error *profile_intern(struct profile *p, const struct record *sample,
			     const struct sampled_event *event, struct str group,
			     struct stack **out)
{
	enum field source = source_of(sample);
	struct stack_traits traits = {
		.comm = keep_string(p, record_str(sample, F_COMM), &p->recent_comm),
		.group = keep_string(p, group, &p->recent_group),
		.event = event,
		.activity = sample_activity(sample),
		.cut = (uint16_t)record_cut(sample),
		.raw = source == F_STACK || (source == F_IP && record_has(sample, F_IP)),
	};
	struct strmap_entry *spelling = find_spelling(p, sample, &traits);

	if (!traits.comm || !traits.group || !spelling)
		return error_nomem();
	if (!spelling->ptr) {
		p->spelling_bytes += sizeof(*spelling) + spelling->key.len;
		TRY(find_by_frames(p, sample, &traits, &spelling->ptr));
	}
	*out = spelling->ptr;
	return NULL;
}

struct error *profile_charge(struct profile *p, struct run *run, struct stack *stack,
			     struct tally more)
{
	tally_add(&stack->tally, more);
	if (!p->by_run)
		return NULL;
	if (stack->last_run != run) {
		if (!vec_push(&run->tallies, (struct run_tally){ .stack = stack->index }))
			return error_nomem();
		stack->last_run = run;
		stack->last_tally = run->tallies.len - 1;
	}
	run->tallies.items[stack->last_tally].samples += more.samples;
	run->tallies.items[stack->last_tally].period += more.period;
	return NULL;
}

/* How much of the run's CPU time its samples stand for; negative if they cannot tell. */
static double covered_time(const struct sampled_event *e)
{
	if (e->timed)
		return e->waits ? -1 : (double)e->in_run.period;
	if (e->frequency && event_kind(e->name) == EVENT_CYCLES)
		return (double)e->in_run.samples * (double)NSEC_PER_SEC / (double)e->frequency;
	return -1;
}

void profile_finish_run(struct profile *p, double cpu_time, double system_time)
{
	for (size_t i = 0; i < strmap_len(&p->events); i++) {
		struct sampled_event *e = profile_event_at(p, i);

		if (e->active && cpu_time > 0 && covered_time(e) >= 0) {
			e->cpu_time += MAX(cpu_time, covered_time(e) + e->unsampled_in_run);
			e->system_time += system_time;
			e->covered_time += covered_time(e);
		}
		e->active = false;
		e->in_run = (struct tally){ 0 };
		e->frequency = 0;
		e->unsampled_in_run = 0;
	}
}

/* This must not depend on the order in which the samples came. */
static bool comes_first(const struct sampled_event *a, const struct sampled_event *b)
{
	if (!a->total.samples != !b->total.samples)
		return a->total.samples;
	if (a->waits != b->waits)
		return a->waits;
	if (a->declared != b->declared)
		return a->declared < b->declared;
	if (a->first != b->first)
		return a->first < b->first;
	return str_compare(a->name, b->name) < 0;
}

const struct sampled_event *profile_event(const struct profile *p, const char *name)
{
	const struct sampled_event *best = NULL;

	for (size_t i = 0; i < strmap_len(&p->events); i++) {
		const struct sampled_event *e = profile_event_at(p, i);

		if (name && str_is(e->name, name))
			return e;
		if ((!name || event_name_is(e->name, name)) && (!best || comes_first(e, best)))
			best = e;
	}
	return best;
}

struct error *profile_choose_event(const struct profile *p, const char *name,
				   const struct sampled_event **event)
{
	struct buf others = { 0 };
	struct error *err;

	*event = profile_event(p, name);
	if (*event || !name)
		return NULL;
	for (size_t i = 0; i < strmap_len(&p->events); i++)
		buf_printf(&others, "%s%s", i ? ", " : "; try ", strmap_at(&p->events, i)->key.ptr);
	err = error_of(ERROR_NEGATIVE, "'%s' was not sampled%s", name, buf_cstr(&others));
	buf_release(&others);
	return err;
}

void profile_release(struct profile *p)
{
	vec_release(&p->functions);
	strmap_release(&p->stacks);
	strmap_release(&p->spellings);
	free(p->lent);
	strmap_release(&p->events);
	strmap_release(&p->function_ids);
	strmap_release(&p->strings);
	buf_release(&p->key);
	buf_release(&p->spelling);
	vec_release(&p->frames);
}
