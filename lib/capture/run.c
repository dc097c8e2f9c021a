#include "capture/run.h"

#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/clock.h"
#include "capture/collector.h"
#include "capture/coverage/unsampled.h"
#include "capture/describe.h"
#include "capture/stop.h"

/* Often enough to catch the files of short processes, unless that would disturb a measurement. */
#define TURN (10 * NSEC_PER_MSEC)
#define QUIET_TURN (50 * NSEC_PER_MSEC)

/* With a turn, this bounds what SIGKILL can lose. */
#define FLUSH_INTERVAL (40 * NSEC_PER_MSEC)

/* A child that outlives the command may be the real work, or a daemon that never ends. */
#define SURVIVOR_IDLE_MAX (250 * NSEC_PER_MSEC)
#define SURVIVOR_TIME_MAX (5 * NSEC_PER_SEC)

#define NEVER UINT64_MAX

enum source { SOURCE_DATA, SOURCE_SIGNAL, SOURCE_WORKLOAD };

enum { READY_MAX = 16, TURNS_IN_A_RING = 4 };

struct live_run {
	struct session *session;
	struct run_status *status;
	struct collector collector;
	struct workload workload;
	int epoll;
	uint64_t enable_at, stop_at, flush_at;
	enum interrupt interrupt;
	bool over;
};

static struct error *watch(struct live_run *r, int fd, enum source source)
{
	struct epoll_event event = { .events = EPOLLIN, .data.u32 = source };

	return epoll_ctl(r->epoll, EPOLL_CTL_ADD, fd, &event) ? error_os(errno, "epoll_ctl") : NULL;
}

/* A measurement is best left alone for as long as can be. */
static bool is_quiet(const struct live_run *r)
{
	return is_benchmark(r->session->opts) || !r->collector.rings.all.len;
}

static uint64_t turn_length(const struct live_run *r)
{
	return is_quiet(r) ? QUIET_TURN : TURN;
}

/*
 * A sample that wakes a watcher also wakes whoever polls its ring, for nothing, and at the cost
 * of the sampled thread. So we poll only rings that could fill within a few turns.
 */
static bool rings_need_polling(const struct live_run *r)
{
	const struct collector *c = &r->collector;

	return probes_time_to_fill(&c->probes, c->rings.size) < TURNS_IN_A_RING * turn_length(r);
}

static struct error *watch_sources(struct live_run *r)
{
	const struct session *s = r->session;

	r->epoll = epoll_create1(EPOLL_CLOEXEC);
	if (r->epoll < 0)
		return error_os(errno, "epoll_create1");
	vec_for_each(ring, &r->collector.rings.all)
		if (rings_need_polling(r))
			TRY(watch(r, ring->fd, SOURCE_DATA));
	if (s->control.path)
		TRY(watch(r, s->control.fd, SOURCE_DATA));
	if (r->workload.pid)
		TRY(watch(r, s->launcher->fd, SOURCE_WORKLOAD));
	return watch(r, s->signal_fd, SOURCE_SIGNAL);
}

static struct error *check_exec(struct workload *w, struct run_status *run)
{
	int errnum = workload_exec_error(w);

	if (!errnum)
		return NULL;
	run->outcome.status = errnum == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
	return error_os(errnum, "cannot run %s", run->argv[0]);
}

/* Nothing is written before the workload has started, so a failure spares an old file. */
static struct error *begin(struct live_run *r)
{
	if (r->workload.pid)
		TRY(check_exec(&r->workload, r->status));
	TRY(collector_begin(&r->collector, r->status));
	vec_for_each(addon, &r->collector.addons)
		if ((*addon)->fd > 0)
			TRY(watch(r, (*addon)->fd, SOURCE_DATA));
	return NULL;
}

static uint64_t after(uint64_t time, uint64_t span)
{
	return span < NEVER - time ? time + span : NEVER;
}

static struct error *start(struct live_run *r)
{
	const struct capture_options *opts = r->session->opts;
	uint64_t now;

	if (!r->workload.pid)
		TRY(begin(r));
	if (starts_enabled(opts))
		collector_start(&r->collector);
	now = clock_now();
	r->enable_at = opts->delay ? after(now, opts->delay) : NEVER;
	r->stop_at = opts->duration ? after(after(now, opts->delay), opts->duration) : NEVER;
	if (!r->workload.pid)
		return NULL;
	TRY(workload_release(&r->workload));
	return is_quiet(r) ? NULL : begin(r);
}

static void wait_for_news(struct live_run *r)
{
	uint64_t now = clock_now(), until = now + turn_length(r);
	struct epoll_event ready[READY_MAX];
	int count;

	if (r->collector.repeat_at)
		until = MIN(until, r->collector.repeat_at);
	until = MAX(now, MIN(until, MIN(r->enable_at, r->stop_at)));
	count = epoll_wait(r->epoll, ready, READY_MAX,
			   (int)((until - now + NSEC_PER_MSEC - 1) / NSEC_PER_MSEC));
	for (int i = 0; i < count; i++)
		r->over |= ready[i].data.u32 != SOURCE_DATA;
}

static struct error *obey(struct live_run *r)
{
	struct session *s = r->session;
	enum control_command order;
	struct str name;

	while ((order = control_next(&s->control, &name, s->diag))) {
		if (order == CONTROL_MARK) {
			TRY(collector_mark(&r->collector, name));
		} else {
			collector_enable(&r->collector, order == CONTROL_ENABLE);
			r->enable_at = NEVER;
		}
	}
	return NULL;
}

static struct error *hung(const struct run_status *run)
{
	return error_new("%s seems to hang: the budget is spent, and no run took a tenth as long; "
			 "raise --budget, or give -r",
			 run->argv[0]);
}

static struct error *keep_time(struct live_run *r)
{
	struct session *s = r->session;
	uint64_t now = clock_now();

	if (now >= r->enable_at) {
		collector_enable(&r->collector, true);
		r->enable_at = NEVER;
	}
	if (now >= r->stop_at && !r->over) {
		r->status->stopped = "duration";
		r->over = true;
	}
	if (r->status->deadline && now >= r->status->deadline && !r->over)
		return hung(r->status);
	if (now < r->flush_at || r->over)
		return NULL;
	r->flush_at = now + FLUSH_INTERVAL;
	r->over = !r->workload.pid && scope_has_ended(&s->scope);
	TRY(writer_flush(s->writer));
	return spool_error(s->spool);
}

static void note_interrupt(struct run_status *run)
{
	run->interrupted = true;
	run->stopped = "interrupt";
}

static const struct census_task *find_survivor(const struct live_run *r, bool *busy)
{
	return census_find_survivor(&r->collector.coverage.census, r->workload.pid, busy);
}

/* The command has ended by itself, so an interrupt now cuts nothing of it short. */
static struct error *follow_survivors(struct live_run *r)
{
	const struct census *census = &r->collector.coverage.census;
	uint64_t now = clock_now(), busy_at = now, sampled = census->period;
	bool busy;

	r->stop_at = MIN(r->stop_at, now + SURVIVOR_TIME_MAX);
	r->over = false;
	epoll_ctl(r->epoll, EPOLL_CTL_DEL, r->session->launcher->fd, NULL);
	while (!r->over && now < MIN(r->stop_at, busy_at + SURVIVOR_IDLE_MAX) &&
	       find_survivor(r, &busy)) {
		wait_for_news(r);
		TRY(obey(r));
		TRY(collector_turn(&r->collector));
		now = clock_now();
		busy_at = busy || census->period > sampled ? now : busy_at;
		sampled = census->period;
	}
	interrupt_take(r->session->signal_fd);
	return NULL;
}

static struct error *see_to_survivors(struct live_run *r)
{
	const struct session *s = r->session;
	const struct census_task *left;
	bool busy;

	TRY(collector_catch_up(&r->collector));
	if (!is_quiet(r))
		TRY(follow_survivors(r));
	left = find_survivor(r, &busy);
	if (!left)
		return NULL;
	diag_say(s->setup_diag,
		 "%.*s is still running after the command; follow it with pcapture -p %d",
		 STR_ARG(left->command->name), left->pid);
	return unsampled_write_survivor(left, writer_sink(s->writer));
}

static struct error *follow(struct live_run *r)
{
	TRY(start(r));
	while (!r->over) {
		wait_for_news(r);
		if (!r->status->begun)
			TRY(begin(r));
		TRY(obey(r));
		TRY(collector_turn(&r->collector));
		TRY(keep_time(r));
	}

	/* Ctrl-C may be what has ended the workload. */
	r->interrupt = interrupt_take(r->session->signal_fd);
	if (r->interrupt)
		note_interrupt(r->status);
	if (watches_command(r->session->opts) && !r->status->stopped)
		TRY(see_to_survivors(r));
	return collector_finish(&r->collector, r->status);
}

static struct error *spawn(struct session *s, const struct run_status *run,
			   struct workload_spec spec, struct workload *w)
{
	struct error *err;

	spec.output = run->output;
	TRY(input_replay_begin(&s->input, &spec.input));
	err = workload_spawn(w, s->launcher, &spec);
	if (spec.input >= 0)
		close(spec.input);
	return err ? error_worst(err, input_replay_end(&s->input)) : NULL;
}

/* If it was we who ended the workload, how it ended is not its own doing. */
static struct error *reap(struct session *s, struct workload *w, struct run_status *run,
			  struct error *err)
{
	struct workload_exit outcome = { 0 };

	err = error_worst(err, workload_wait(w, &outcome));
	err = error_worst(err, input_replay_end(&s->input));
	if (run->stopped)
		outcome.status = outcome.signal = 0;
	if (!err)
		run->outcome = outcome;
	return err;
}

static struct error *end_workload(struct live_run *r, struct error *err)
{
	struct session *s = r->session;
	struct run_status *run = r->status;

	if (!err && run->stopped)
		err = writer_flush(s->writer);
	if (err || run->stopped)
		workload_stop(&r->workload, r->interrupt, s->signal_fd);
	TRY(reap(s, &r->workload, run, err));
	return goes_uncounted(s, run) || s->simulation ? NULL : describe_usage(s, &run->outcome);
}

static struct error *spawn_measured(struct live_run *r)
{
	struct workload_spec spec = { .argv = r->status->argv };
	struct arena arena = { 0 };
	struct error *err;

	if (r->session->simulation)
		TRY(simulation_wrap(r->session->simulation, &spec.argv));
	err = runtimes_prepare(r->session->opts, &spec, &arena);
	if (!err)
		err = spawn(r->session, r->status, spec, &r->workload);
	arena_release(&arena);
	return err;
}

struct error *run_measured(struct session *s, struct run_status *run)
{
	struct live_run r = { .session = s, .status = run, .epoll = -1 };
	struct error *err;

	if (run->argv)
		TRY(spawn_measured(&r));
	err = collector_open(&r.collector, s, run, r.workload.pid);
	if (!err)
		err = watch_sources(&r);
	if (!err)
		err = follow(&r);
	if (r.workload.pid)
		err = end_workload(&r, err);
	if (!err)
		err = collector_account(&r.collector, run);
	if (!err && !r.collector.was_enabled)
		diag_say(s->setup_diag, "the run ended before %s, so nothing was measured",
			 s->opts->delay ? "the delay did" : "`enable` was written to the FIFO");
	if (r.epoll >= 0)
		close(r.epoll);
	collector_release(&r.collector);
	s->setup_diag = NULL;
	return err;
}

static struct error *await_unmeasured(struct session *s, struct workload *w, struct run_status *run)
{
	enum interrupt why;
	bool ended;

	TRY(workload_release(w));
	TRY(check_exec(w, run));
	ended = workload_await(w, s->signal_fd, run->deadline);
	why = interrupt_take(s->signal_fd);
	if (why || !ended)
		workload_stop(w, why, s->signal_fd);
	if (why)
		note_interrupt(run);
	return why || ended ? NULL : hung(run);
}

struct error *run_unmeasured(struct session *s, struct run_status *run)
{
	struct workload w;

	TRY(spawn(s, run, (struct workload_spec){ .argv = run->argv }, &w));
	return reap(s, &w, run, await_unmeasured(s, &w, run));
}
