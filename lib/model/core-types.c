#include "model/core-types.h"

#include "stream/event-name.h"

/* The events that have one common name. */
struct family {
	struct str name;
	size_t members;
	bool declared;

	/* Over their counts. */
	size_t counted, pending;
	uint64_t longest_enabled, running, value;
	uint64_t unmeasured; /* the time on core types where it got no counter at all */
	bool any_value;
	double estimate; /* of the value, had they never waited for a counter */
};

struct member {
	struct str pmu;
	struct family *family; /* NULL unless its name starts with a core type */
};

/* NULL when memory runs out. */
static struct member *member_of(struct core_types *t, struct str name, struct str pmu)
{
	struct member *member = strmap_value(&t->events, name, sizeof(*member));
	struct str core_type = event_core_type(name);

	if (!member || member->pmu.ptr)
		return member;
	member->pmu = arena_str(&t->events.arena, core_type.len ? core_type : pmu);
	if (!member->pmu.ptr || !core_type.len)
		return member->pmu.ptr ? member : NULL;
	buf_clear(&t->name);
	event_put_common_name(&t->name, name);
	member->family = strmap_value(&t->families, buf_str(&t->name), sizeof(struct family));
	if (!member->family || t->name.failed)
		return NULL;
	member->family->name = strmap_find(&t->families, buf_str(&t->name))->key;
	member->family->members++;
	return member;
}

static const struct member *known_member(const struct core_types *t, struct str name)
{
	return strmap_find(&t->events, name)->ptr;
}

/* One core type's event that was asked for alone must not pass for the whole. */
static bool is_joined(const struct core_types *t, const struct member *member)
{
	return member->family && member->family->members > 1 && !t->apart;
}

static struct error *put_declared(struct core_types *t, struct record *event)
{
	const struct member *member = known_member(t, record_str(event, F_NAME));

	if (is_joined(t, member))
		record_set_str(event, F_NAME, member->family->name);
	return sink_put(t->next, event);
}

static struct error *flush_declared(struct core_types *t)
{
	struct error *err = NULL;

	vec_for_each(event, &t->declared) {
		err = err ?: put_declared(t, *event);
		free(*event);
	}
	t->declared.len = 0;
	return err;
}

static struct error *put_sample(struct core_types *t, const struct member *member,
				const struct record *sample)
{
	struct record copy = *sample;

	/* Where no `event` tells what is to come, the first sample cannot wait to see. */
	if (is_joined(t, member) || (member->family && !member->family->declared && !t->apart))
		record_set_str(&copy, F_EVENT, member->family->name);
	if (member->pmu.len)
		record_set_str(&copy, F_PMU, member->pmu);
	return sink_put(t->next, &copy);
}

/*
 * The kernel counts a task's event as enabled wherever the task runs. A count with a `pmu` has
 * been put right. Of others, only all core types together tell how long they had to wait.
 */
static void correct_enabled(const struct core_types *t, const struct member *member,
			    struct record *count)
{
	const struct family *f = member->family;
	double running = (double)record_u64(count, F_RUNNING);

	if (record_has(count, F_PMU) || t->whole_cpus || !record_has(count, F_RUNNING) ||
	    (!(f && f->members > 1) && !str_starts(member->pmu, "cpu_")))
		return;
	if (f && f->counted > 1 && f->running && f->running < f->longest_enabled &&
	    !record_has(count, F_TID))
		running *= (double)f->longest_enabled / (double)f->running;
	record_set_u64(count, F_ENABLED, (uint64_t)running);
	if (f && f->running && !record_has(count, F_VALUE) && !record_u64(count, F_RUNNING) &&
	    !str_is(record_str(count, F_REASON), "not supported"))
		record_set_u64(count, F_VALUE, 0);
}

static bool is_total(const struct record *count)
{
	return !record_has(count, F_TID) && !record_has(count, F_CPU);
}

/* Adds @count to its family. True for the last, which has then become the sum. */
static bool add_up(struct family *f, struct record *count)
{
	uint64_t value = record_u64(count, F_VALUE), running = record_u64(count, F_RUNNING);
	uint64_t enabled = MAX(record_u64(count, F_ENABLED), running);

	f->value += value;
	f->estimate += running ? (double)value * (double)enabled / (double)running : (double)value;
	f->unmeasured += running ? 0 : enabled;
	f->any_value |= record_has(count, F_VALUE);
	if (--f->pending)
		return false;
	if (f->any_value)
		record_set_u64(count, F_VALUE, f->value);
	if (record_has(count, F_RUNNING)) {
		double scale = f->value ? f->estimate / (double)f->value : 1;

		record_set_u64(count, F_RUNNING, f->running);
		record_set_u64(count, F_ENABLED,
			       (uint64_t)((double)(f->running + f->unmeasured) * scale));
	}
	return true;
}

static struct error *put_count(struct core_types *t, struct record *count)
{
	const struct member *member = known_member(t, record_str(count, F_EVENT));

	correct_enabled(t, member, count);
	if (member->pmu.len)
		record_set_str(count, F_PMU, member->pmu);
	if (!is_joined(t, member))
		return sink_put(t->next, count);
	record_set_str(count, F_EVENT, member->family->name);
	if (is_total(count) && !t->by_pmu && !add_up(member->family, count))
		return NULL;
	return sink_put(t->next, count);
}

struct error *core_types_flush(struct core_types *t)
{
	struct error *err = flush_declared(t);

	vec_for_each(count, &t->counts) {
		err = err ?: put_count(t, *count);
		free(*count);
	}
	t->counts.len = 0;
	strmap_clear(&t->events);
	strmap_clear(&t->families);
	return err;
}

static struct error *hold(held_records *held, const struct record *rec)
{
	struct record *copy = vec_reserve(held, 1) ? record_dup(rec) : NULL;

	if (!copy)
		return error_nomem();
	held->items[held->len++] = copy;
	return NULL;
}

/* What an event is to be called is known only once all have been declared. */
static struct error *declare(struct core_types *t, struct record *event)
{
	const struct member *member =
		member_of(t, record_str(event, F_NAME), record_str(event, F_PMU));

	if (member && member->family)
		member->family->declared = true;
	if (member && !member->family && !t->declared.len)
		return sink_put(t->next, event);
	return member ? hold(&t->declared, event) : error_nomem();
}

static struct error *take_count(struct core_types *t, struct record *count)
{
	const struct member *member = member_of(t, record_str(count, F_EVENT), STR(""));
	struct family *f = member ? member->family : NULL;
	struct record copy = *count;

	if (!member)
		return error_nomem();
	if (!f)
		return put_count(t, &copy);
	if (is_total(count)) {
		f->pending++;
		f->counted += !!record_u64(count, F_ENABLED);
		f->running += record_u64(count, F_RUNNING);
		f->longest_enabled = MAX(f->longest_enabled, record_u64(count, F_ENABLED));
	}
	return hold(&t->counts, count);
}

struct error *core_types_put(struct core_types *t, struct record *rec)
{
	struct str name = record_str(rec, F_EVENT), scope = record_str(rec, F_SCOPE);
	const struct member *member;

	if (rec->type == REC_EVENT)
		return declare(t, rec);
	if (unlikely(t->declared.len))
		TRY(flush_declared(t));
	if (rec->type == REC_COUNT)
		return take_count(t, rec);
	if (rec->type == REC_RUN || rec->type == REC_END) {
		TRY(core_types_flush(t));
		t->whole_cpus = str_is(scope, "cpus") || str_is(scope, "cgroup");
	}
	if (rec->type != REC_SAMPLE || likely(!t->by_pmu && !event_core_type(name).len))
		return sink_put(t->next, rec);
	member = member_of(t, name, STR(""));
	return member ? put_sample(t, member, rec) : error_nomem();
}

void core_types_release(struct core_types *t)
{
	vec_for_each(event, &t->declared)
		free(*event);
	vec_for_each(count, &t->counts)
		free(*count);
	vec_release(&t->declared);
	vec_release(&t->counts);
	strmap_release(&t->events);
	strmap_release(&t->families);
	buf_release(&t->name);
}
