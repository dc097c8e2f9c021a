#include "capture/series/series.h"

#include <inttypes.h>

#include "capture/describe.h"
#include "capture/run.h"
#include "capture/series/harness.h"
#include "capture/series/pace.h"
#include "capture/series/variants.h"

enum { SIGNAL_STATUS = 128, WARM_UP = 0 };

struct series_state {
	struct session *session;
	struct variants variants;
	VEC(size_t) order; /* of the variants in this round */
	struct harness harness;
	struct pace pace;

	/* The latest run. */
	size_t variant;
	bool is_base, ended;
	struct run_status run;
};

static int status_of(const struct workload_exit *outcome)
{
	return outcome->signal ? SIGNAL_STATUS + outcome->signal : outcome->status;
}

static bool is_broken_off(const struct series_state *se)
{
	return se->run.interrupted || status_of(&se->run.outcome);
}

static const struct variant *current_variant(const struct series_state *se)
{
	return &se->variants.all.items[se->variant];
}

static struct error *prepare(struct series_state *se)
{
	struct run_status shell = { .argv = current_variant(se)->prepare, .output = -1 };

	if (!shell.argv)
		return NULL;
	TRY(run_unmeasured(se->session, &shell));
	se->run.interrupted = shell.interrupted;
	se->run.stopped = shell.stopped;
	if (status_of(&shell.outcome))
		return error_new("the --prepare command failed with status %d",
				 status_of(&shell.outcome));
	return NULL;
}

static struct error *execute(struct series_state *se, bool measured)
{
	const char *results = current_variant(se)->results;
	struct run_status *run = &se->run;

	if (results)
		TRY(harness_prepare(&se->harness, results, &run->output));
	run->deadline = pace_deadline(&se->pace);
	TRY(measured ? run_measured(se->session, run) : run_unmeasured(se->session, run));
	pace_note_run(&se->pace, run->outcome.wall);
	if (se->session->opts->accepted[run->outcome.status]) {
		run->accepted = run->outcome.status;
		run->outcome.status = 0;
	}
	if (status_of(&run->outcome))
		harness_show_output(&se->harness, se->session->diag);
	return NULL;
}

static struct error *warm_up(struct series_state *se)
{
	TRY(execute(se, false));
	if (status_of(&se->run.outcome))
		return error_new("a warm-up run of %s failed with status %d", se->run.argv[0],
				 status_of(&se->run.outcome));
	return NULL;
}

/* Without a base, each run is paired with the next: that tells when the noise is small enough. */
static struct error *weigh(struct series_state *se, struct pair_value value)
{
	const struct capture_options *opts = se->session->opts;

	value.variant = se->variant;
	value.pair = opts->base ? se->run.rep : (se->run.rep + 1) / 2;
	value.is_base = opts->base ? se->is_base : se->run.rep % 2;
	return repeats_until_decided(opts) ? decision_add(&se->pace.decision, &value) : NULL;
}

/*
 * On a busy machine, CPU time shows a slowdown long before wall time does. It must be
 * the very count that a comparison reads: user and system time have other noise.
 */
static struct error *weigh_times(struct series_state *se)
{
	const struct workload_exit *outcome = &se->run.outcome;

	TRY(weigh(se, (struct pair_value){ .benchmark = STR(""),
					   .metric = STR("wall-time"),
					   .value = (double)outcome->wall,
					   .time = (double)outcome->wall }));
	return weigh(se, (struct pair_value){ .benchmark = STR(""),
					      .metric = STR("CPU time"),
					      .value = (double)se->run.work,
					      .time = (double)(outcome->user + outcome->system),
					      .is_side = true });
}

static struct error *put_contents(struct series_state *se, const struct reported_run *found)
{
	vec_for_each(it, &found->values) {
		const struct pair_value value = {
			.benchmark = found->key,
			.metric = reported_name(*it),
			.value = reported_amount(*it),
			.higher_is_better = str_is_nocase(record_str(*it, F_BETTER), "higher"),
		};

		TRY(weigh(se, value));
		TRY(writer_put(se->session->writer, *it));
	}
	vec_for_each(rec, &found->others)
		TRY(writer_put(se->session->writer, *rec));
	return NULL;
}

static struct error *put_end(struct series_state *se, const char *reason)
{
	if (!reason && se->run.interrupted && is_benchmark(se->session->opts))
		reason = "it was interrupted before its end";
	se->ended = true;
	TRY(describe_run(se->session, &se->run));
	return describe_end(se->session, &se->run, reason);
}

/* What the harness gives no name belongs to the command's own run. Its benchmarks follow that. */
static struct error *put_results(struct series_state *se)
{
	const struct harness *h = &se->harness;

	TRY(harness_read(&se->harness));
	for (size_t i = 0; i < strmap_len(&h->runs); i++)
		if (!harness_run(h, i)->run)
			TRY(put_contents(se, harness_run(h, i)));
	TRY(put_end(se, NULL));
	for (size_t i = 0; i < strmap_len(&h->runs); i++) {
		const struct reported_run *found = harness_run(h, i);

		if (!found->run)
			continue;
		TRY(describe_reported_run(se->session, &se->run, found->run));
		TRY(put_contents(se, found));
		TRY(writer_put(se->session->writer, found->end));
	}
	return NULL;
}

static struct error *measure(struct series_state *se)
{
	struct session *s = se->session;

	TRY(execute(se, true));
	s->samples += se->run.samples;
	s->lost += se->run.lost;
	s->declined += se->run.declined;
	s->throttled += se->run.throttled;
	if (is_broken_off(se))
		return put_end(se, NULL);
	return s->opts->results ? put_results(se) : weigh_times(se) ?: put_end(se, NULL);
}

static struct error *do_run(struct series_state *se, uint64_t rep, bool is_base)
{
	const struct variant *variant = current_variant(se);
	bool follows_another = se->ended;

	se->is_base = is_base;
	se->ended = false;
	se->run = (struct run_status){
		.argv = is_base ? variant->base : variant->target,
		.role = is_base	      ? "base" :
			variant->base ? "target" :
					NULL,
		.settings = &variant->settings,
		.rep = MAX(rep, 1),
		.output = -1,
	};
	if (follows_another) {
		TRY(describe_run(se->session, &se->run));
		TRY(writer_flush(se->session->writer));
	}
	TRY(prepare(se));
	if (se->run.interrupted)
		return NULL;
	return rep == WARM_UP ? warm_up(se) : measure(se);
}

/*
 * A coin for each pair: whatever drifts or alternates then favours neither command.
 * But a hang can be told only once some run has ended, and the base's is the safer bet.
 */
static struct error *do_variant(struct series_state *se, uint64_t rep)
{
	bool base_first = random_below(&se->session->random, 2) ||
			  (repeats_until_decided(se->session->opts) && !se->pace.longest);

	if (!current_variant(se)->base)
		return do_run(se, rep, false);
	TRY(do_run(se, rep, base_first));
	return is_broken_off(se) ? NULL : do_run(se, rep, !base_first);
}

/* The first round keeps the user's order, which reports then have too. */
static struct error *do_round(struct series_state *se, uint64_t rep)
{
	size_t *order = se->order.items;

	for (size_t left = se->order.len, i = 0; left && !is_broken_off(se); left--, i++) {
		size_t pick = i + (rep > 1 ? random_below(&se->session->random, left) : 0);

		se->variant = order[pick];
		order[pick] = order[i];
		order[i] = se->variant;
		TRY(do_variant(se, rep));
	}
	return NULL;
}

static struct error *do_rounds(struct series_state *se)
{
	const struct capture_options *opts = se->session->opts;

	TRY(variants_expand(&se->variants, opts));
	for (size_t i = 0; i < se->variants.all.len; i++)
		if (!vec_push(&se->order, i))
			return error_nomem();
	if (opts->repeat > 1 || opts->base || opts->warmup || se->order.len > 1)
		input_replay_init(&se->session->input);
	for (uint64_t i = 0; i < opts->warmup && !is_broken_off(se); i++)
		TRY(do_round(se, WARM_UP));
	for (uint64_t done = 0; !is_broken_off(se) && pace_goes_on(&se->pace, done); done++)
		TRY(do_round(se, done + 1));
	return NULL;
}

static void tell_break(const struct series_state *se)
{
	const struct capture_options *opts = se->session->opts;
	const char *what = se->run.interrupted ? "interrupted" : "the workload failed";
	const char *remedy =
		se->run.outcome.status ? "; if that is its way, use --accept-status" : "";

	if (opts->repeat && opts->repeat != REPEAT_AUTO)
		diag_say(se->session->diag, "%s in repetition %" PRIu64 " of %" PRIu64 "%s", what,
			 se->run.rep, opts->repeat, remedy);
	else if (is_benchmark(opts))
		diag_say(se->session->diag, "%s in repetition %" PRIu64 "%s", what, se->run.rep,
			 remedy);
}

struct error *series_run(struct session *s, bool spare_file, int *status)
{
	struct series_state se = { .session = s, .run = { .argv = s->opts->command, .rep = 1 } };
	struct error *err;

	pace_start(&se.pace, s->opts, s->diag);
	err = do_rounds(&se);
	pace_release(&se.pace);
	spare_file &= output_is_empty(writer_output(s->writer));
	if (!err && spare_file)
		err = error_new("interrupted before the first run; nothing is written");
	else if (!err && is_broken_off(&se))
		tell_break(&se);
	if (err && !status_of(&se.run.outcome))
		se.run.outcome.status = STATUS_TROUBLE;
	if (!se.ended && !spare_file)
		err = error_worst(err, put_end(&se, err ? err->message : NULL));
	*status = status_of(&se.run.outcome);
	harness_release(&se.harness);
	vec_release(&se.order);
	variants_release(&se.variants);
	return err;
}

struct error *series_write_failure(struct session *s, const char *reason)
{
	struct series_state se = {
		.session = s,
		.run = { .argv = s->opts->command, .rep = 1, .outcome.status = STATUS_TROUBLE },
	};

	return put_end(&se, reason);
}
