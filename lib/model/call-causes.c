#include "model/call-causes.h"

#include "model/profile.h"

/* So many frames tell one cause from another, without splitting it into crumbs. */
enum { FRAMES_SHOWN = 3 };

static struct error *keep_text(struct cause_namer *namer, const struct strmap_entry **out)
{
	*out = namer->text.failed ? NULL :
				    strmap_intern(&namer->texts, buf_str(&namer->text), NULL);
	buf_clear(&namer->text);
	return *out ? NULL : error_nomem();
}

struct error *call_sample_of(struct cause_namer *namer, const struct record *sample,
			     struct call_sample *out)
{
	struct str frames = record_str(sample, F_FRAMES), dsos = record_str(sample, F_DSOS);
	struct str waker = record_str(sample, F_WAKER), name, dso;
	enum activity activity = sample_activity(sample);
	struct buf *context = &namer->text;

	list_add(context, str_from(activity_names[activity]));
	if (record_has(sample, F_FUTEX))
		buf_printf(context, ", on %.*s", STR_ARG(record_str(sample, F_FUTEX)));
	if (activity == ACTIVITY_BLOCKED && waker.len && !str_is(waker, "unknown"))
		buf_printf(context, ", woken by %.*s", STR_ARG(waker));
	buf_putc(context, '\0');
	while (list_next(&frames, &name) && !(list_next(&dsos, &dso) && dso_is_kernel(dso)))
		list_add(context, name);
	*out = (struct call_sample){ NULL, record_u64(sample, F_TIME), sample_period(sample),
				     sample_is_span(sample) };
	return keep_text(namer, &out->context);
}

/* The @frames that @function has called, or the innermost if it has jumped to another. */
static struct str frames_within(struct str frames, struct str function)
{
	const char *recent[FRAMES_SHOWN] = { frames.ptr, frames.ptr, frames.ptr };
	const char *start = NULL, *end = frames.ptr + frames.len;
	size_t count = 0;

	for (struct str name; list_next(&frames, &name);) {
		recent[count++ % FRAMES_SHOWN] = name.ptr;
		if (str_eq(name, function))
			start = frames.len ? frames.ptr : name.ptr;
	}
	return str_span(start ? start : recent[count % FRAMES_SHOWN], end);
}

static void describe(struct buf *out, struct str context, struct str function)
{
	struct str state, ending, name;

	if (!list_next(&context, &state) || !list_next(&context, &ending))
		return;
	buf_put_str(out, state);
	context = context.len ? frames_within(context, function) : context;
	for (size_t i = 0; i < FRAMES_SHOWN && list_next(&context, &name); i++)
		buf_printf(out, "%s%.*s", i ? " > " : " in ", STR_ARG(name));
	buf_put_str(out, ending);
}

static uint64_t time_within(const struct call_sample *m, uint64_t start, uint64_t end)
{
	uint64_t from = MAX(m->start, start), to = MIN(m->start + m->length, end);

	if (m->is_span)
		return to - MIN(from, to);
	return m->start >= start && m->start <= end ? MIN(m->length, end - start) : 0;
}

static void rank(struct call_cause ranks[CAUSES_KEPT], struct call_cause cause)
{
	for (size_t i = 0; i < CAUSES_KEPT; i++) {
		struct call_cause lesser = ranks[i];

		if (cause.time <= lesser.time)
			continue;
		ranks[i] = cause;
		cause = lesser;
	}
}

static struct error *add_up(struct cause_namer *namer, const struct timed_call *call,
			    struct strmap *sums)
{
	for (const struct call_sample *m = call->samples; m < call->samples + call->count; m++) {
		const struct strmap_entry *what;
		struct call_cause *sum;

		describe(&namer->text, m->context->key, call->function);
		TRY(keep_text(namer, &what));
		sum = strmap_value(sums, what->key, sizeof(*sum));
		if (!sum)
			return error_nomem();
		sum->what = what->key.ptr;
		sum->time += time_within(m, call->start, call->end);
	}
	return NULL;
}

struct error *explain_call(struct cause_namer *namer, const struct timed_call *call,
			   struct call_cause out[CAUSES_KEPT])
{
	struct strmap sums = { 0 };
	struct error *err = add_up(namer, call, &sums);

	for (size_t i = 0; !err && i < strmap_len(&sums); i++)
		rank(out, *(struct call_cause *)strmap_at(&sums, i)->ptr);
	strmap_release(&sums);
	return err;
}

void cause_namer_release(struct cause_namer *namer)
{
	strmap_release(&namer->texts);
	buf_release(&namer->text);
}
