#include "model/quality.h"

#include <inttypes.h>
#include <math.h>

#include "model/cut-remedy.h"
#include "stream/event-name.h"

#define NAME_THEM "pipe the stream through pbuildid"

/* In percent: what rounds to nothing. */
#define NEGLIGIBLE 0.05

enum {
	RUNS_NAMED_MAX = 20,
	SAMPLES_OF_A_SHORT_RUN = 40,
	UNCOVERED_NORMAL = 5, /* percent: start-up, and each thread's last part of a period */
};

const char *const flaw_keys[FLAWS] = { "lost", "cut-short", "unnamed", "uncovered" };

static const char *const flaw_words[FLAWS] = {
	"of samples lost",
	"of stacks cut short",
	"unnamed",
	"of CPU time not sampled",
};

/* Takes a string from the arena, which is NULL when memory has run out. */
static struct error *remark(struct quality *q, const char *text)
{
	return text && vec_push(&q->remarks, text) ? NULL : error_nomem();
}

static double percent_of(double part, double whole)
{
	return whole > 0 ? 100 * part / whole : 0;
}

static double percent_shown(const struct view *v, struct tally t)
{
	return percent_of((double)view_weight(v, t), (double)view_weight(v, v->shown));
}

static void assess_loss(struct quality *q, const struct view *v)
{
	double lost = 0, kept = 0;

	vec_for_each(run, &v->measured->runs.all)
		lost += (double)(*run)->lost;
	for (size_t i = 0; i < strmap_len(&v->profile->events); i++)
		kept += (double)profile_event_at(v->profile, i)->total.samples;
	q->percent[FLAW_LOST] = percent_of(lost, lost + kept);
	if (lost > 0)
		q->remedy[FLAW_LOST] = "sample less often (pcapture -F), or use -g fp";
}

static bool has_kernel_frames(const struct profile *p)
{
	vec_for_each(f, &p->functions)
		if (dso_is_kernel(f->dso))
			return true;
	return false;
}

static const char *naming_remedy(struct quality *q, const struct view *v, struct str library)
{
	if (v->raw)
		return NAME_THEM;
	if (v->event->waits && str_is(library, UNKNOWN_NAME))
		return has_kernel_frames(v->profile) ?
			       "mostly waits of new threads, which have no stack before they run" :
			       "mostly waits that came without a stack: capture as root";
	if (dso_is_kernel(library))
		return "mostly in the kernel, whose symbols were hidden: capture as root";
	if (str_is(library, "[anon]"))
		return "mostly in generated code: have its compiler write /tmp/perf-PID.map";
	if (str_starts(library, "["))
		return arena_printf(&q->arena, "mostly in %.*s", STR_ARG(library));
	return arena_printf(
		&q->arena,
		"mostly in %.*s: install its debug symbols, or put pfetch debuginfo before pbuildid",
		STR_ARG(library));
}

static struct error *assess_depth(struct quality *q, const struct view *v)
{
	struct tally cut = { 0 };

	vec_for_each(s, &v->stacks)
		if ((*s)->cut)
			tally_add(&cut, (*s)->tally);
	q->percent[FLAW_CUT_SHORT] = percent_shown(v, cut);
	if (v->raw && cut.samples) {
		q->remedy[FLAW_CUT_SHORT] = NAME_THEM;
		return NULL;
	}
	return cut_remedy(v, &q->arena, &q->remedy[FLAW_CUT_SHORT]);
}

static struct error *assess_names(struct quality *q, const struct view *v, struct strmap *libraries)
{
	struct tally unnamed = { 0 };

	vec_for_each(it, &v->stacks) {
		const struct stack *s = *it;
		const struct function *leaf = profile_frame(v->profile, s, s->depth - 1);
		struct strmap_entry *library;

		if (!frame_is_unnamed(leaf->name))
			continue;
		library = strmap_intern(libraries, leaf->dso, NULL);
		if (!library)
			return error_nomem();
		library->number += view_weight(v, s->tally);
		tally_add(&unnamed, s->tally);
	}
	q->percent[FLAW_UNNAMED] = percent_shown(v, unnamed);
	if (!unnamed.samples)
		return NULL;
	q->remedy[FLAW_UNNAMED] = naming_remedy(q, v, strmap_greatest(libraries)->key);
	return q->remedy[FLAW_UNNAMED] ? NULL : error_nomem();
}

/* The cause of most of @uncovered, by the capture's account or else by what the counts show. */
static const char *coverage_remedy(const struct sampled_event *e, double uncovered, size_t runs)
{
	enum unsampled_cause worst = 0;
	double known = 0;

	for (enum unsampled_cause cause = 0; cause < UNSAMPLED_CAUSES; cause++) {
		known += e->unsampled[cause];
		worst = e->unsampled[cause] > e->unsampled[worst] ? cause : worst;
	}
	if (known > uncovered / 2)
		return unsampled_remedy(worst);
	if (e->user_only && e->system_time > uncovered / 2)
		return unsampled_remedy(UNSAMPLED_KERNEL);
	if (e->total.samples < SAMPLES_OF_A_SHORT_RUN * runs)
		return "a run lasts only a few periods: raise pcapture -F";
	return NULL;
}

static void assess_coverage(struct quality *q, const struct view *v)
{
	const struct sampled_event *e = v->event;
	double uncovered = fmax(0, e->cpu_time - e->covered_time);

	q->percent[FLAW_UNCOVERED] = e->cpu_time > 0 ? percent_of(uncovered, e->cpu_time) : NAN;
	if (q->percent[FLAW_UNCOVERED] >= UNCOVERED_NORMAL)
		q->remedy[FLAW_UNCOVERED] =
			coverage_remedy(e, uncovered, v->measured->runs.all.len);
}

/* What is not nothing never reads as 0.0%. */
static void put_share(struct buf *out, const struct quality *q, enum flaw f)
{
	if (q->percent[f] > 0 && q->percent[f] < NEGLIGIBLE)
		buf_printf(out, "<0.1%% %s", flaw_words[f]);
	else
		buf_printf(out, "%.1f%% %s", q->percent[f], flaw_words[f]);
}

static struct error *state_shares(struct quality *q, struct buf *text)
{
	buf_puts(text, "Data quality: ");
	for (enum flaw f = 0; f < FLAWS && !isnan(q->percent[f]); f++) {
		buf_puts(text, f ? ", " : "");
		put_share(text, q, f);
	}
	q->statement = arena_printf(&q->arena, "%s.", buf_cstr(text));
	for (enum flaw f = 0; f < FLAWS; f++) {
		if (!q->remedy[f] || (f != FLAW_LOST && q->percent[f] < NEGLIGIBLE))
			continue;
		buf_clear(text);
		put_share(text, q, f);
		q->advice[f] = arena_printf(&q->arena, "%s; %s", buf_cstr(text), q->remedy[f]);
		TRY(remark(q, q->advice[f]));
	}
	return q->statement ? buf_error(text) : error_nomem();
}

static struct error *remark_on_run(struct quality *q, const struct run *run, struct buf *text)
{
	buf_clear(text);
	buf_puts(text, "the run");
	if (run->config->label.len)
		buf_printf(text, " of %.*s", STR_ARG(run->config->label));
	if (run->host.len)
		buf_printf(text, " on %.*s", STR_ARG(run->host));
	if (run->rep > 1)
		buf_printf(text, " (repetition %" PRIu64 ")", run->rep);
	if (run->ending == ENDING_CUT)
		buf_puts(text, " was cut; only what came before the cut is counted");
	else
		buf_printf(text, " failed: %.*s", STR_ARG(run->failure));
	return remark(q, arena_str(&q->arena, buf_str(text)).ptr);
}

static struct error *remark_on_runs(struct quality *q, const struct runs *runs, struct buf *text)
{
	size_t amiss = 0;
	bool throttled = false, left_running = false, undecoded = false;

	vec_for_each(run, &runs->all) {
		undecoded |= (*run)->undecoded;
		left_running |= (*run)->left_running;
		throttled |= (*run)->throttled > 0;
		if ((*run)->ending != ENDING_WHOLE && ++amiss <= RUNS_NAMED_MAX)
			TRY(remark_on_run(q, *run, text));
	}
	if (amiss > RUNS_NAMED_MAX)
		TRY(remark(q, arena_printf(&q->arena, "%zu more runs were cut or failed",
					   amiss - RUNS_NAMED_MAX)));
	if (undecoded)
		TRY(remark(
			q,
			"the hardware trace is left out; put pdecode --samples 1000 before pbuildid"));
	if (left_running)
		TRY(remark(q, "a child outlived the capture, so the rest of its time is missing; "
			      "attach to it with pcapture -p"));
	if (throttled)
		TRY(remark(q,
			   "the kernel throttled the sampling; sample less often (pcapture -F)"));
	return buf_error(text);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static struct error *remark_on_events(struct quality *q, const struct view *v, struct buf *text)
{
	strvec others = { 0 };
	bool switches = false;

	for (size_t i = 0; i < strmap_len(&v->profile->events); i++) {
		const struct sampled_event *e = profile_event_at(v->profile, i);
		bool is_switch = event_kind(e->name) == EVENT_SWITCH;
		bool explains_calls = is_switch && strmap_len(&v->measured->latency.functions);

		if (e == v->event || !e->total.samples || explains_calls)
			continue;
		switches |= is_switch;
		text->failed |= !vec_push(&others, e->name.ptr);
	}
	vec_sort(&others, compare_names);
	buf_clear(text);
	vec_for_each(name, &others)
		buf_printf(text, "%s%s", text->len ? ", " : "", *name);
	vec_release(&others);
	if (!text->len || v->among_others || v->measured->selection->event)
		return buf_error(text);
	return remark(q,
		      arena_printf(&q->arena, "samples of %s are left out; choose with --event%s",
				   buf_cstr(text),
				   switches ? ", or see the waits with pctxsw --off-cpu" : ""));
}

static struct error *remark_on_key(struct quality *q, const struct view *v, size_t index)
{
	struct str key = measured_key(v->measured, index);

	vec_for_each(it, &v->stacks)
		if (stack_value(*it, index).len)
			return NULL;
	if (str_is(key, "src"))
		return remark(q, "no sample has a line; use pbuildid --lines, and build with -g");
	return remark(q,
		      arena_printf(&q->arena, "no sample or run has a field '%.*s'", STR_ARG(key)));
}

static struct error *remark_on_groups(struct quality *q, const struct view *v)
{
	for (size_t i = 0; v->stacks.len && i < measured_keys(v->measured); i++)
		TRY(remark_on_key(q, v, i));
	return NULL;
}

static struct error *remark_on_exactness(struct quality *q, const struct view *v)
{
	double percent = percent_of((double)view_weight(v, v->event->inexact),
				    (double)view_weight(v, v->event->total));

	if (percent < NEGLIGIBLE)
		return NULL;
	return remark(q,
		      arena_printf(&q->arena,
				   "%.1f%% of stacks are approximate: Python's frames were read at "
				   "another moment, or not at all; see perfpipe-runtimes(7)",
				   percent));
}

static struct error *remark_on_roles(struct quality *q, const struct view *v)
{
	unsigned roles = 0;

	if (measured_has_key(v->measured, "role"))
		return NULL;
	vec_for_each(run, &v->measured->runs.all)
		roles |= 1U << (*run)->role;
	if (!(roles >> ROLE_BASE & roles >> ROLE_TARGET & 1))
		return NULL;
	return remark(q, "the base and the target are added up; choose with --where role=target, "
			 "or compare them with presult regression");
}

static struct error *remark_on_calls(struct quality *q, const struct latency *l)
{
	uint64_t unknown = 0, timed = 0;

	for (size_t i = 0; i < strmap_len(&l->functions); i++) {
		unknown += latency_at(l, i)->unknown;
		timed += latency_at(l, i)->durations.len;
	}
	if (!unknown)
		return NULL;
	return remark(q,
		      arena_printf(&q->arena,
				   "%" PRIu64 " of %" PRIu64 " calls have an unknown latency: "
				   "they were left by an exception or longjmp, or not seen to end",
				   unknown, unknown + timed));
}

static struct error *assess(struct quality *q, const struct view *v, struct strmap *libraries,
			    struct buf *text)
{
	if (v->event) {
		assess_loss(q, v);
		TRY(assess_depth(q, v));
		TRY(assess_names(q, v, libraries));
		assess_coverage(q, v);
		TRY(state_shares(q, text));
		TRY(remark_on_exactness(q, v));
		TRY(remark_on_events(q, v, text));
		TRY(remark_on_groups(q, v));
		TRY(remark_on_roles(q, v));
	}
	TRY(remark_on_calls(q, &v->measured->latency));
	return remark_on_runs(q, &v->measured->runs, text);
}

struct error *quality_assess(struct quality *q, const struct view *v)
{
	struct buf text = { 0 };
	struct strmap libraries = { 0 };
	struct error *err = assess(q, v, &libraries, &text);

	strmap_release(&libraries);
	buf_release(&text);
	return err;
}

void quality_release(struct quality *q)
{
	vec_release(&q->remarks);
	arena_release(&q->arena);
}
