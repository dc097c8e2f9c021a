#include "capture/capture.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>

#include "base/clock.h"
#include "base/file.h"
#include "capture/kernel.h"
#include "capture/series/series.h"

#define DEFAULT_SPOOL_CAP (4 * GIB)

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
	uint64_t spool_cap = opts->spool_size ? opts->spool_size : DEFAULT_SPOOL_CAP;

	boot_id_read(s->boot);
	TRY(scope_resolve(&s->scope, opts, s->diag));
	TRY(choice_make(&s->choice, opts, s->diag));
	if (opts->control)
		TRY(control_open(&s->control, opts->control));
	s->cache_queue = cache_queue_new(s->diag);
	s->mapped = s->cache_queue ? mapped_files_new(s->cache_queue) : NULL;
	if (!s->mapped)
		return error_nomem();
	if (coverage_wants_task_times(opts))
		task_times_open(&s->task_times, s->launcher->pid, &s->scope.online);
	if (opts->simulate)
		TRY(simulation_new(&s->simulation));
	if (is_benchmark(opts) && !setup->output.is_file)
		TRY(output_keeper_start(&s->keeper, writer_output(s->writer), spool_cap, s->diag));
	return spool_open(writer_output(s->writer), spool_cap,
			  (struct pause_hook){ save_before_writing, s->cache_queue }, s->diag,
			  &s->spool);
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
	bool spare_file = setup->output.has_contents;
	struct error *err;

	*s = (struct session){
		.opts = opts,
		.launcher = setup->launcher,
		.writer = setup->output.writer,
		.signal_fd = setup->signal_fd,
		.diag = setup->diag,
		.setup_diag = setup->diag,
	};
	name_batch(s);
	*status = STATUS_TROUBLE;
	err = open_session(s, setup);
	if (!err)
		err = series_run(s, spare_file, status);
	else if (!spare_file)
		error_free(series_write_failure(s, err->message));
	tell_losses(s);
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
	err = error_worst(err, output_keeper_finish(&s->keeper));
	if (s->mapped && mapped_files_kernel_sampled(s->mapped) && !s->kernel_hidden)
		save_kernel(s);
	cache_queue_free(s->cache_queue);
	mapped_files_free(s->mapped);
	task_times_close(&s->task_times);
	simulation_free(s->simulation);
	input_replay_release(&s->input);
	control_close(&s->control);
	choice_release(&s->choice);
	scope_release(&s->scope);
	return err;
}
