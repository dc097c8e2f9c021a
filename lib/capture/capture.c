#include "capture/capture.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>

#include "base/clock.h"
#include "base/file.h"
#include "capture/describe.h"
#include "capture/kernel.h"
#include "capture/run.h"

#define DEFAULT_SPOOL_CAP (4 * GIB)

enum { SIGNAL_STATUS = 128 };

/* The reader may look for a file in the cache as soon as it sees the first sample in it. */
static struct error *save_before_writing(void *cache_queue)
{
	cache_queue_save(cache_queue);
	return NULL;
}

static void name_batch(struct session *s)
{
	if (getrandom(&s->random.state, sizeof(s->random.state), GRND_NONBLOCK) < 0)
		s->random.state = clock_now();
	snprintf(s->batch, sizeof(s->batch), "%016" PRIx64, random_next(&s->random));
}

static struct error *open_session(struct session *s, const struct capture_setup *setup)
{
	const struct capture_options *opts = s->opts;

	boot_id_read(s->boot);
	TRY(scope_resolve(&s->scope, opts));
	TRY(choice_make(&s->choice, opts, s->diag));
	if (opts->control)
		TRY(control_open(&s->control, opts->control));
	s->cache_queue = cache_queue_new(s->diag);
	s->mapped = s->cache_queue ? mapped_files_new(s->cache_queue) : NULL;
	if (!s->mapped)
		return error_nomem();
	TRY(spool_open(
		writer_output(s->writer), opts->spool_size ? opts->spool_size : DEFAULT_SPOOL_CAP,
		(struct pause_hook){ save_before_writing, s->cache_queue }, s->diag, &s->spool));
	if (is_benchmark(opts) && !setup->to_file)
		spool_hold(s->spool);
	return NULL;
}

static int status_of(const struct workload_exit *outcome)
{
	return outcome->signal ? SIGNAL_STATUS + outcome->signal : outcome->status;
}

static bool ends_series(const struct run_status *run)
{
	return run->interrupted || status_of(&run->outcome);
}

static struct error *prepare(struct session *s, struct run_status *run)
{
	int status;

	if (!s->opts->prepare)
		return NULL;
	TRY(run_unmeasured(s, COMMAND_PREPARE, run));
	status = status_of(&run->outcome);
	run->outcome = (struct workload_exit){ 0 };
	return status ? error_new("the --prepare command failed with status %d", status) : NULL;
}

/* @rep is 0 for a warm-up. */
static struct error *do_run(struct session *s, enum command command, uint64_t rep,
			    struct run_status *run)
{
	*run = (struct run_status){ .command = command, .rep = MAX(rep, 1) };
	TRY(prepare(s, run));
	if (run->interrupted)
		return NULL;
	if (!rep) {
		TRY(run_unmeasured(s, command, run));
		if (status_of(&run->outcome))
			return error_new("a warm-up run of %s failed with status %d",
					 session_argv(s, command)[0], status_of(&run->outcome));
		return NULL;
	}
	TRY(run_measured(s, run));
	s->samples += run->samples;
	s->lost += run->lost;
	s->declined += run->declined;
	s->throttled += run->throttled;
	TRY(describe_end(s, run, NULL));
	run->ended = true;
	return writer_flush(s->writer);
}

/* A coin for each pair: whatever drifts or alternates then favours neither command. */
static struct error *do_round(struct session *s, uint64_t rep, struct run_status *run)
{
	bool base_first = s->opts->base && random_below(&s->random, 2);

	TRY(do_run(s, base_first ? COMMAND_BASE : COMMAND_TARGET, rep, run));
	if (!s->opts->base || ends_series(run))
		return NULL;
	return do_run(s, base_first ? COMMAND_TARGET : COMMAND_BASE, rep, run);
}

static struct error *do_series(struct session *s, struct run_status *run)
{
	uint64_t repeat = MAX(s->opts->repeat, 1), rep = 0;

	for (uint64_t i = 0; i < s->opts->warmup && !ends_series(run); i++)
		TRY(do_round(s, 0, run));
	while (rep < repeat && !ends_series(run))
		TRY(do_round(s, ++rep, run));
	if (is_benchmark(s->opts) && ends_series(run))
		diag_say(s->diag, "%s in repetition %" PRIu64 " of %" PRIu64,
			 run->interrupted ? "interrupted" : "the workload failed", run->rep,
			 repeat);
	return NULL;
}

/* So that what follows in the pipe cannot take silence for success. */
static struct error *write_failure(struct session *s, struct run_status *run, const char *reason)
{
	if (!run->begun)
		TRY(describe_run(s, run, false));
	return describe_end(s, run, reason);
}

static void tell_losses(const struct session *s)
{
	if (s->lost)
		diag_say(s->diag,
			 "%" PRIu64 " records were lost; sample less often, use -g fp, "
			 "or raise --buffer or --spool",
			 s->lost);
	if (s->declined > s->samples / 100)
		diag_say(s->diag,
			 "the kernel took %" PRIu64 " samples and declined %" PRIu64
			 ", though it had room for them",
			 s->samples, s->declined);
	if (s->throttled)
		diag_say(s->diag, "the kernel throttled sampling %" PRIu64 " times; lower -F",
			 s->throttled);
}

struct error *capture_run(struct session *s, const struct capture_options *opts,
			  const struct capture_setup *setup, int *status)
{
	struct run_status run = { .rep = 1 };
	struct error *err;

	*s = (struct session){
		.opts = opts,
		.launcher = setup->launcher,
		.writer = setup->writer,
		.signal_fd = setup->signal_fd,
		.diag = setup->diag,
		.setup_diag = setup->diag,
	};
	name_batch(s);
	err = open_session(s, setup);
	if (!err)
		err = do_series(s, &run);
	if (err && !status_of(&run.outcome))
		run.outcome.status = STATUS_TROUBLE;
	if (err && !run.ended && !(setup->spare_file && output_is_empty(writer_output(s->writer))))
		error_free(write_failure(s, &run, err->message));
	tell_losses(s);
	*status = status_of(&run.outcome);
	return err;
}

static void save_kernel(const struct session *s)
{
	struct buf buildid = { 0 };

	kernel_build_id("", &buildid);
	if (buildid.len)
		cache_queue_save_kernel(s->cache_queue, buf_str(&buildid), str_from(s->boot));
	buf_release(&buildid);
}

struct error *capture_close(struct session *s)
{
	struct error *err = NULL;

	if (!output_is_empty(writer_output(s->writer)))
		err = writer_close(s->writer);
	err = error_worst(err, spool_close(s->spool));
	if (s->mapped && mapped_files_kernel_sampled(s->mapped) && !s->kernel_hidden)
		save_kernel(s);
	cache_queue_free(s->cache_queue);
	mapped_files_free(s->mapped);
	control_close(&s->control);
	choice_release(&s->choice);
	scope_release(&s->scope);
	return err;
}
