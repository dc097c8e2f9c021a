#include "model/profile.h"

#include "base/hash.h"
#include "base/number.h"

/*
 * A stack is known by hashes of its names, which may be kilobytes long. Among a
 * million stacks, the odds that two are taken for one are 1 in 30 million.
 */
struct stack_key {
	uint64_t frames, dsos;
	const struct strmap_entry *comm, *group;
	const struct sampled_event *event;
	uint32_t length;
	uint16_t source;
	uint8_t activity;
	bool truncated;
};

struct known_stack {
	struct stack stack;
	struct stack_key key;
};

bool function_is_unnamed(const struct function *f)
{
	const char *plus = memrchr(f->name.ptr, '+', f->name.len);
	struct str offset = plus ? str_skip(f->name, (size_t)(plus + 1 - f->name.ptr)) : f->name;
	uint64_t value;

	return str_is(f->name, UNKNOWN_NAME) ||
	       (str_starts(offset, "0x") && parse_hex(offset, &value));
}

int function_compare(const struct function *a, const struct function *b)
{
	int order = str_compare(a->name, b->name);

	return order ? order : str_compare(a->dso, b->dso);
}

bool event_is(struct str name, const char *plain)
{
	return str_eat(&name, plain) && (!name.len || name.ptr[0] == ':' || name.ptr[0] == '/');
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
	e->waits = event_is(name, "off-cpu") || event_is(name, "wall");
	e->timed = e->waits || event_is(name, "cpu-clock") || event_is(name, "task-clock");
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
	p->dwarf |= str_starts(record_str(event, F_CALLGRAPH), "dwarf");
	e->frequency = record_u64(event, F_FREQ);
	e->active = true;
	return NULL;
}

struct error *profile_notice(struct profile *p, const struct record *sample,
			     struct sampled_event **event)
{
	struct str name = record_str(sample, F_EVENT);
	struct tally one = { 1, sample_period(sample) };
	struct sampled_event *e = p->recent_event;

	if (unlikely(!e || !str_eq(e->name, name))) {
		e = p->recent_event = intern_event(p, name);
		if (!e)
			return error_nomem();
	}
	if (unlikely(e->total.period + one.period < one.period))
		return error_new("the periods of '%s' add up to more than 2^64", e->name.ptr);
	e->timed &= record_has(sample, F_PERIOD);
	e->first = MIN(e->first, record_u64(sample, F_TIME));
	e->active = true;
	tally_add(&e->total, one);
	tally_add(&e->in_run, one);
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

		if (!vec_push(&p->callees, entry->index) || !vec_push(&p->functions, f))
			return false;
	}
	if (p->frames.len)
		p->callees.items[vec_last(&p->frames)] = entry->index;
	return vec_push(&p->frames, entry->index);
}

/* @item has a NUL after it. */
static bool list_starts(struct str list, struct str item)
{
	return list.len > item.len && !memcmp(list.ptr, item.ptr, item.len + 1);
}

/* A function mostly calls the same one as before, which then needs no looking up. */
static bool push_usual_callees(struct profile *p, struct str *names, struct str *dsos)
{
	for (;;) {
		uint32_t id = p->callees.items[vec_last(&p->frames)];
		const struct function *f = &p->functions.items[id];

		if (!list_starts(*names, f->name) || !list_starts(*dsos, f->dso))
			return true;
		if (!vec_push(&p->frames, id))
			return false;
		*names = str_skip(*names, f->name.len + 1);
		*dsos = str_skip(*dsos, f->dso.len + 1);
	}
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
			ok = push_frame(p, name, dso) && push_usual_callees(p, &names, &dsos);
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

static struct known_stack *new_stack(struct profile *p, const struct record *sample,
				     const struct stack_key *key)
{
	struct known_stack *known = arena_alloc(&p->stacks.arena, sizeof(*known));
	struct stack *s;

	if (!known || !push_frames(p, sample, key->source))
		return NULL;
	known->key = *key;
	s = &known->stack;
	*s = (struct stack){
		.frames = arena_copy(&p->stacks.arena, p->frames.items,
				     p->frames.len * sizeof(*p->frames.items)),
		.depth = (uint32_t)p->frames.len,
		.comm = key->comm->key.len ? key->comm->key : STR(UNKNOWN_NAME),
		.group = key->group->key,
		.event = key->event,
		.activity = key->activity,
		.truncated = key->truncated,
		.raw = key->source == F_STACK || (key->source == F_IP && record_has(sample, F_IP)),
		.index = (uint32_t)strmap_len(&p->stacks) - 1,
	};
	if (!s->frames)
		return NULL;
	s->self = s->activity == ACTIVITY_RUNNING ? s->depth - 1 : level_that_waits(p, s);
	return known;
}

static NOINLINE struct error *find_by_key(struct profile *p, const struct record *sample,
					  struct stack_key key, size_t hint, struct stack **out)
{
	struct strmap_entry *entry;

	if (unlikely(key.length > STACK_DEPTH_MAX) &&
	    depth_of(sample, key.source) > STACK_DEPTH_MAX)
		return error_new("a stack is deeper than the limit of %d frames", STACK_DEPTH_MAX);
	entry = key.comm && key.group ? strmap_intern(&p->stacks, STRMAP_KEY(key), NULL) : NULL;
	if (entry && !entry->ptr)
		entry->ptr = new_stack(p, sample, &key);
	if (!entry || !entry->ptr || !vec_reach(&p->hinted, hint))
		return error_nomem();
	p->hinted.items[hint] = entry->ptr;
	*out = entry->ptr;
	return NULL;
}

/* NULL when memory runs out. */
static inline const struct strmap_entry *keep_string(struct profile *p, struct str text,
						     const struct strmap_entry **recent)
{
	if (!*recent || !str_eq((*recent)->key, text))
		*recent = strmap_intern(&p->strings, text, NULL);
	return *recent;
}

static inline bool same_key(const struct stack_key *a, const struct stack_key *b)
{
	return a->frames == b->frames && a->dsos == b->dsos && a->comm == b->comm &&
	       a->group == b->group && a->event == b->event && a->length == b->length &&
	       a->source == b->source && a->activity == b->activity && a->truncated == b->truncated;
}

struct error *profile_intern(struct profile *p, const struct record *sample,
			     const struct sampled_event *event, struct str group,
			     struct stack **out)
{
	enum field source = source_of(sample);
	struct digest frames = source == F_IP ?
				       (struct digest){ .hash = record_u64(sample, F_IP) } :
				       record_digest(sample, source);
	struct stack_key key = {
		.frames = frames.hash,
		.dsos = record_digest(sample, has_dsos(sample, source) ? F_DSOS : F_DSO).hash,
		.comm = keep_string(p, record_str(sample, F_COMM), &p->recent_comm),
		.group = keep_string(p, group, &p->recent_group),
		.event = event,
		.length = source == F_IP ? record_has(sample, F_IP) : (uint32_t)frames.of.len,
		.source = (uint16_t)source,
		.activity = (uint8_t)sample_activity(sample),
		.truncated = record_u64(sample, F_TRUNCATED) != 0,
	};
	struct known_stack *known =
		frames.hint < p->hinted.len ? p->hinted.items[frames.hint] : NULL;

	if (!known || !same_key(&known->key, &key))
		return find_by_key(p, sample, key, frames.hint, out);
	*out = &known->stack;
	return NULL;
}

struct error *profile_charge(struct profile *p, struct run *run, struct stack *stack,
			     uint64_t period)
{
	tally_add(&stack->tally, (struct tally){ 1, period });
	if (!p->by_run)
		return NULL;
	if (stack->last_run != run) {
		if (!vec_push(&run->tallies, (struct run_tally){ .stack = stack->index }))
			return error_nomem();
		stack->last_run = run;
		stack->last_tally = run->tallies.len - 1;
	}
	run->tallies.items[stack->last_tally].samples++;
	run->tallies.items[stack->last_tally].period += period;
	return NULL;
}

/* How much of the run's CPU time its samples stand for; negative if they cannot tell. */
static double covered_time(const struct sampled_event *e)
{
	if (e->timed)
		return e->waits ? -1 : (double)e->in_run.period;
	if (e->frequency && strstr(e->name.ptr, "cycles"))
		return (double)e->in_run.samples * (double)NSEC_PER_SEC / (double)e->frequency;
	return -1;
}

void profile_finish_run(struct profile *p, double cpu_time, double system_time)
{
	for (size_t i = 0; i < strmap_len(&p->events); i++) {
		struct sampled_event *e = profile_event_at(p, i);

		if (e->active && cpu_time > 0 && covered_time(e) >= 0) {
			e->cpu_time += cpu_time;
			e->system_time += system_time;
			e->covered_time += covered_time(e);
		}
		e->active = false;
		e->in_run = (struct tally){ 0 };
		e->frequency = 0;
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
		if ((!name || event_is(e->name, name)) && (!best || comes_first(e, best)))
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
	vec_release(&p->hinted);
	strmap_release(&p->events);
	strmap_release(&p->function_ids);
	strmap_release(&p->strings);
	buf_release(&p->key);
	vec_release(&p->frames);
	vec_release(&p->callees);
}
