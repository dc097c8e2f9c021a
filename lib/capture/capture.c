#include "capture/capture.h"

#include <inttypes.h>
#include <sys/random.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/random.h"
#include "capture/describe.h"
#include "capture/kernel.h"
#include "capture/run.h"

#define DEFAULT_SPOOL_CAP (4 * GIB)

enum { SIGNAL_STATUS = 128 };

/* The reader may look for a file in the cache as soon as it sees the first sample in it. */
static struct error *save_before_writing(void *saver)
{
	saver_save(saver);
	return NULL;
}

static struct error *open_session(struct session *s, const struct capture_setup *setup)
{
	const struct capture_options *opts = s->opts;

	if (!file_read_value(s->boot, sizeof(s->boot), "/proc/sys/kernel/random/boot_id"))
		*s->boot = '\0';
	TRY(scope_resolve(&s->scope, opts));
	TRY(choice_make(&s->choice, opts, s->diag));
	if (opts->control)
		TRY(control_open(&s->control, opts->control));
	s->saver = saver_new(s->diag);
	s->mapped = s->saver ? mapped_new(s->saver) : NULL;
	if (!s->mapped)
		return error_nomem();
	TRY(spool_open(writer_output(s->writer),
		       opts->spool_size ? opts->spool_size : DEFAULT_SPOOL_CAP,
		       (struct pause_hook){ save_before_writing, s->saver }, s->diag, &s->spool));
	if (is_benchmark(opts) && !setup->to_file)
		spool_hold(s->spool);
	return NULL;
}

static int status_of(const struct outcome *outcome)
{
	return outcome->signal ? SIGNAL_STATUS + outcome->signal : outcome->status;
}

static bool ends_series(const struct verdict *v)
{
	return v->interrupted || status_of(&v->outcome);
}

static struct error *prepare(struct session *s, struct verdict *v)
{
	int status;

	if (!s->opts->prepare)
		return NULL;
	TRY(run_unmeasured(s, COMMAND_PREPARE, v));
	status = status_of(&v->outcome);
	v->outcome = (struct outcome){ 0 };
	return status ? error_new("the --prepare command failed with status %d", status) : NULL;
}

/* @rep is 0 for a warm-up. */
static struct error *do_run(struct session *s, enum command command, uint64_t rep,
			    struct verdict *v)
{
	*v = (struct verdict){ .command = command, .rep = MAX(rep, 1) };
	TRY(prepare(s, v));
	if (v->interrupted)
		return NULL;
	if (!rep) {
		TRY(run_unmeasured(s, command, v));
		if (status_of(&v->outcome))
			return error_new("a warm-up run of %s failed with status %d",
					 session_argv(s, command)[0], status_of(&v->outcome));
		return NULL;
	}
	TRY(run_measured(s, v));
	s->samples += v->samples;
	s->lost += v->lost;
	s->declined += v->declined;
	s->throttled += v->throttled;
	TRY(describe_end(s, v, NULL));
	v->ended = true;
	return writer_flush(s->writer);
}

/* A coin for each pair: whatever drifts or alternates then favours neither command. */
static struct error *do_round(struct session *s, uint64_t rep, struct random *coin,
			      struct verdict *v)
{
	bool base_first = s->opts->base && random_below(coin, 2);

	TRY(do_run(s, base_first ? COMMAND_BASE : COMMAND_TARGET, rep, v));
	if (!s->opts->base || ends_series(v))
		return NULL;
	return do_run(s, base_first ? COMMAND_TARGET : COMMAND_BASE, rep, v);
}

static struct error *do_series(struct session *s, struct verdict *v)
{
	uint64_t repeat = MAX(s->opts->repeat, 1), rep = 0;
	struct random coin;

	if (getrandom(&coin.state, sizeof(coin.state), GRND_NONBLOCK) < 0)
		coin.state = clock_now();
	for (uint64_t i = 0; i < s->opts->warmup && !ends_series(v); i++)
		TRY(do_round(s, 0, &coin, v));
	while (rep < repeat && !ends_series(v))
		TRY(do_round(s, ++rep, &coin, v));
	if (is_benchmark(s->opts) && ends_series(v))
		diag_say(s->diag, "%s in repetition %" PRIu64 " of %" PRIu64,
			 v->interrupted ? "interrupted" : "the workload failed", v->rep, repeat);
	return NULL;
}

/* So that what follows in the pipe cannot take silence for success. */
static struct error *write_failure(struct session *s, struct verdict *v, const char *reason)
{
	if (!v->begun)
		TRY(describe_run(s, v, false));
	return describe_end(s, v, reason);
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
	struct verdict v = { .rep = 1 };
	struct error *err;

	*s = (struct session){
		.opts = opts,
		.launcher = setup->launcher,
		.writer = setup->writer,
		.signal_fd = setup->signal_fd,
		.diag = setup->diag,
		.setup_diag = setup->diag,
	};
	err = open_session(s, setup);
	if (!err)
		err = do_series(s, &v);
	if (err && !status_of(&v.outcome))
		v.outcome.status = STATUS_TROUBLE;
	if (err && !v.ended && !(setup->spare_file && output_is_empty(writer_output(s->writer))))
		error_free(write_failure(s, &v, err->message));
	tell_losses(s);
	*status = status_of(&v.outcome);
	return err;
}

static void save_kernel(const struct session *s)
{
	struct buf buildid = { 0 };

	kernel_build_id("", &buildid);
	if (buildid.len)
		saver_save_kernel(s->saver, buf_str(&buildid), str_from(s->boot));
	buf_release(&buildid);
}

struct error *capture_close(struct session *s)
{
	struct error *err = NULL;

	if (!output_is_empty(writer_output(s->writer)))
		err = writer_close(s->writer);
	err = error_worst(err, spool_close(s->spool));
	if (s->mapped && mapped_kernel_sampled(s->mapped) && !s->kernel_hidden)
		save_kernel(s);
	saver_free(s->saver);
	mapped_free(s->mapped);
	control_close(&s->control);
	choice_release(&s->choice);
	scope_release(&s->scope);
	return err;
}
