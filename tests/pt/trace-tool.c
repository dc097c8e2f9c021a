/*
 * usage: trace-tool [OPTION]... PROGRAM...
 *
 * Single-steps each PROGRAM, and prints the stream that tracing would give if
 * they ran as the processes 100, 200..., preempted and migrated at random. The
 * file truth.TID gets a line for each instruction that the trace holds of that
 * thread: its address, its stack and its time.
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/number.h"
#include "base/random.h"
#include "common/tool.h"
#include "pt/support/cpu.h"
#include "pt/support/perf-data.h"

enum {
	CPUS_MAX = 8,
	PID_STEP = 100,
	AUX_CHUNK = 1001, /* so that packets straddle records */
	SLICE_MAX = 6000, /* instructions */
	OVERFLOW_MAX = 300,
	INSN_TICKS = 3,
	KERNEL_TICKS = 1500,
};

struct options {
	struct cpu_features features;
	uint64_t cpus, threads, passes, seed, overflow;
	bool per_thread, no_truth, perf_data, save_path;
};

struct thread {
	const struct true_path *path;
	int64_t pid, tid;
	size_t done, total;
	struct model_cpu own;
	FILE *truth;
};

struct simulation {
	struct options opts;
	struct sink out;
	struct random random;
	struct model_cpu cpus[CPUS_MAX];
	VEC(struct thread) threads;
	uint64_t now;
};

static void put_maps(struct simulation *s, int64_t pid, struct str maps)
{
	struct str line, word[6], start;
	struct record rec;

	while (str_line(&maps, &line)) {
		size_t words = 0;

		while (words < ARRAY_SIZE(word) && str_word(&line, &word[words]))
			words++;
		if (words < ARRAY_SIZE(word) || word[1].ptr[2] != 'x' || word[5].ptr[0] != '/')
			continue;
		str_split(&word[0], '-', &start);
		record_init(&rec, REC_MAP);
		record_set_i64(&rec, F_PID, pid);
		record_set_str(&rec, F_PATH, word[5]);
		field_set_add(&rec.present, F_START);
		field_set_add(&rec.present, F_END);
		field_set_add(&rec.present, F_OFFSET);
		parse_hex(start, &rec.values[F_START].u);
		parse_hex(word[0], &rec.values[F_END].u);
		parse_hex(word[2], &rec.values[F_OFFSET].u);
		must(sink_put(s->out, &rec));
	}
}

static void put_prologue(struct simulation *s)
{
	struct record rec;

	record_init(&rec, REC_RUN);
	must(sink_put(s->out, &rec));
	record_init(&rec, REC_AUXINFO);
	record_set_text(&rec, F_FORMAT, "intel_pt");
	record_set_text(&rec, F_SCOPE, s->opts.per_thread ? "thread" : "cpu");
	record_set_u64(&rec, F_TIMEMULT, 1);
	record_set_u64(&rec, F_MTCFREQ, MTC_SHIFT);
	record_set_u64(&rec, F_TSCNUM, CRYSTAL_RATIO);
	record_set_u64(&rec, F_TSCDEN, 1);
	record_set_u64(&rec, F_NOMFREQ, NOMINAL_RATIO);
	must(sink_put(s->out, &rec));
}

static void put_switch(struct simulation *s, const struct thread *t, uint64_t cpu, const char *dir)
{
	struct record rec;

	record_init(&rec, REC_SWITCH);
	record_set_u64(&rec, F_TIME, s->now += KERNEL_TICKS);
	record_set_u64(&rec, F_CPU, cpu);
	record_set_i64(&rec, F_PID, t->pid);
	record_set_i64(&rec, F_TID, t->tid);
	record_set_text(&rec, F_DIR, dir);
	must(sink_put(s->out, &rec));
	s->now += KERNEL_TICKS;
}

static void put_aux(struct simulation *s, struct model_cpu *c, enum field owner, int64_t id)
{
	struct str bytes = buf_str(&c->out.bytes);
	size_t chunk = s->opts.perf_data ? bytes.len : AUX_CHUNK;
	struct record rec;

	for (size_t at = 0; at < bytes.len; at += chunk) {
		record_init(&rec, REC_AUX);
		record_set_i64(&rec, owner, id);
		record_set_u64(&rec, F_OFFSET, at);
		record_set_str(&rec, F_DATA,
			       (struct str){ bytes.ptr + at, MIN(bytes.len - at, chunk) });
		must(sink_put(s->out, &rec));
	}
	cpu_release(c);
}

static void print_frames(const struct thread *t, size_t index)
{
	size_t chain[4096], len = 0;

	for (; index && len < ARRAY_SIZE(chain); index = t->path->frames.items[index].outer)
		chain[len++] = index;
	while (len--)
		fprintf(t->truth, "0x%" PRIx64 ";", t->path->frames.items[chain[len]].resume);
}

static const struct true_step *step_at(const struct thread *t, size_t index)
{
	return &t->path->steps.items[index % t->path->steps.len];
}

static void execute(struct simulation *s, struct thread *t, struct model_cpu *c)
{
	const struct true_step *step = step_at(t, t->done), *next = step_at(t, t->done + 1);

	cpu_tick(c, s->now);
	cpu_execute(c, step, next->ip, t->path->frames.items[next->frame].resume);
	if (t->truth) {
		fprintf(t->truth, "0x%" PRIx64 "\t", step->ip);
		print_frames(t, step->frame);
		fprintf(t->truth, "0x%" PRIx64 "\t%" PRIu64 "\n", step->ip, s->now);
	}
	s->now += step->kind == TRUE_SYSCALL ? KERNEL_TICKS : INSN_TICKS;
	t->done++;

	if (step->kind == TRUE_TAKEN && s->opts.overflow && t->done + OVERFLOW_MAX < t->total &&
	    !random_below(&s->random, s->opts.overflow)) {
		t->done += random_below(&s->random, OVERFLOW_MAX);
		cpu_overflow(c, step_at(t, t->done)->ip);
		execute(s, t, c);
	}
}

static void run_slice(struct simulation *s, struct thread *t)
{
	uint64_t cpu = random_below(&s->random, s->opts.cpus);
	struct model_cpu *c = s->opts.per_thread ? &t->own : &s->cpus[cpu];
	size_t end = t->done + 1 + random_below(&s->random, SLICE_MAX);

	c->features = &s->opts.features;
	put_switch(s, t, cpu, "in");
	while (t->done < MIN(end, t->total))
		execute(s, t, c);
	cpu_interrupt(c, step_at(t, t->done)->ip);
	put_switch(s, t, cpu, "out");
}

static void put_comm(struct simulation *s, const struct thread *t)
{
	struct record rec;

	record_init(&rec, REC_COMM);
	record_set_i64(&rec, F_PID, t->pid);
	record_set_i64(&rec, F_TID, t->tid);
	record_set_text(&rec, F_NAME, "traced");
	must(sink_put(s->out, &rec));
}

static void add_process(struct simulation *s, struct true_path *path, int64_t pid)
{
	put_maps(s, pid, buf_str(&path->maps));
	for (int64_t tid = pid; tid < pid + (int64_t)s->opts.threads; tid++) {
		struct thread t = { path, pid, tid, .total = path->steps.len * s->opts.passes };
		char name[32];

		put_comm(s, &t);
		snprintf(name, sizeof(name), "truth.%" PRId64, tid);
		t.truth = s->opts.no_truth ? NULL : fopen(name, "w");
		if ((!t.truth && !s->opts.no_truth) || !vec_push(&s->threads, t))
			err(2, "%s", name);
	}
}

static void simulate(struct simulation *s)
{
	struct record end;

	for (size_t left = s->threads.len; left;) {
		struct thread *t = &s->threads.items[random_below(&s->random, s->threads.len)];

		if (t->done == t->total)
			continue;
		run_slice(s, t);
		left -= t->done == t->total;
	}
	for (int64_t cpu = 0; cpu < CPUS_MAX; cpu++)
		put_aux(s, &s->cpus[cpu], F_CPU, cpu);
	vec_for_each(t, &s->threads) {
		put_aux(s, &t->own, F_TID, t->tid);
		if (t->truth && fclose(t->truth))
			err(2, "truth.%" PRId64, t->tid);
	}
	record_init(&end, REC_END);
	must(sink_put(s->out, &end));
}

static char **parse(struct options *o, char **args)
{
	const struct option_spec options[] = {
		OPT_NUMBER(0, "cpus", "N", &o->cpus, 1, CPUS_MAX, "on so many CPUs"),
		OPT_NUMBER(0, "threads", "N", &o->threads, 1, PID_STEP, "for each program"),
		OPT_NUMBER(0, "passes", "N", &o->passes, 1, UINT32_MAX, "of each thread"),
		OPT_NUMBER(0, "seed", "N", &o->seed, 0, UINT64_MAX, "of the schedule"),
		OPT_NUMBER(0, "overflow", "N", &o->overflow, 2, UINT32_MAX, "at one branch in N"),
		OPT_FLAG(0, "per-thread", &o->per_thread, "a buffer for each thread"),
		OPT_NUMBER(0, "psb", "N", &o->features.psb_period, 1, UINT32_MAX, "every N bytes"),
		OPT_FLAG(0, "perf-data", &o->perf_data, "print perf.data, not a stream"),
		OPT_FLAG(0, "no-truth", &o->no_truth, "write no files"),
		OPT_FLAG(0, "save-path", &o->save_path, "as PROGRAM.path, which later calls read"),
		OPT_FLAG(0, "mtc", &o->features.mtc, "tell time by TMA and MTC"),
		OPT_FLAG(0, "cyc", &o->features.cyc, "and by CYC"),
		OPT_FLAG(0, "noise", &o->features.noise, "add packets that mean nothing here"),
		OPT_FLAG(0, "long-tnt", &o->features.long_tnt, "47 branches to a packet"),
		OPT_FLAG(0, "deferred-tips", &o->features.deferred_tips, "as on Atom"),
		OPT_FLAG(0, "plain-returns", &o->features.plain_returns, "compress no return"),
		OPT_END,
	};
	const struct usage usage = {
		.command = "trace-tool",
		.synopsis = "[OPTION]... PROGRAM...",
		.summary = "Print an Intel PT recording with a known answer.",
		.options = options,
	};

	return tool_parse(&usage, args);
}

int main(int argc, char **argv)
{
	struct simulation s = {
		.opts = { .cpus = 2, .threads = 1, .passes = 1, .features.psb_period = 512 },
		.now = 1000000
	};
	struct true_path *paths = calloc((size_t)argc, sizeof(*paths));
	char **programs = parse(&s.opts, argv + 1);
	struct perf_data perf_data = { .mtc = s.opts.features.mtc, .cyc = s.opts.features.cyc };
	struct writer *writer;

	if (!paths)
		errx(2, "out of memory");
	must(writer_open(NULL, ENCODING_TEXT, &writer));
	s.out = s.opts.perf_data ? perf_data_sink(&perf_data) : writer_sink(writer);
	s.random.state = s.opts.seed;
	put_prologue(&s);
	for (int i = 0; programs[i]; i++) {
		if (!true_path_load(&paths[i], programs[i]))
			true_path_record(&paths[i], programs[i]);
		if (s.opts.save_path)
			true_path_save(&paths[i], programs[i]);
		add_process(&s, &paths[i], PID_STEP * (i + 1));
	}
	simulate(&s);
	must(writer_close(writer));

	writer_free(writer);
	vec_release(&s.threads);
	for (int i = 0; programs[i]; i++)
		true_path_release(&paths[i]);
	free(paths);
	return 0;
}
