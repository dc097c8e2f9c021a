#include "capture/probe.h"

#include <inttypes.h>

#include "capture/stack-copy.h"
#include "stream/event-name.h"

enum {
	RING_MILLISECONDS = 100, /* a ring holds this much, should we be kept from running */
	RING_SAMPLES_MIN = 8,	 /* in a small ring, stack copies shrink to this share of it */
	SAMPLE_BYTES = 512,	 /* a guess, without the stack copy */
	UNKNOWN_RATE = 4000,	 /* a guess, in samples a second, where there is a period */
};

#define RING_WANTED_MIN (512 * KIB)
#define RING_WANTED_MAX (64 * MIB)

enum { CONFIG3_WORD = PERF_ATTR_SIZE_VER7 / sizeof(uint64_t) };

static const char *const callgraph_names[] = { CALLGRAPH_NAMES };

static struct probe *add_probe(probevec *probes, enum probe_role role, const struct event *event)
{
	struct probe *p = vec_add(probes);

	if (!p)
		return NULL;
	*p = (struct probe){ .role = role, .event = *event, .attr = event->attr };
	p->attr.size = event->config3 ? sizeof(p->attr_words) : PERF_ATTR_SIZE_VER7;
	p->attr_words[CONFIG3_WORD] = event->config3;
	p->attr.read_format =
		PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_LOST;
	return p;
}

struct probe *probes_add_software(probevec *probes, enum probe_role role, const char *name,
				  uint64_t config)
{
	const struct event event = {
		.name = name,
		.pmu = "software",
		.attr.type = PERF_TYPE_SOFTWARE,
		.attr.config = config,
		.attr.exclude_kernel = config == PERF_COUNT_SW_DUMMY,
	};

	return add_probe(probes, role, &event);
}

static enum callgraph choose_callgraph(const struct probe *p, const struct capture_options *opts)
{
	enum callgraph chosen = opts->callgraph;

	for (enum callgraph i = 0; p->event.callgraph && i < ARRAY_SIZE(callgraph_names); i++)
		if (!strcmp(p->event.callgraph, callgraph_names[i]))
			chosen = i;
	if (chosen == CALLGRAPH_DEFAULT)
		chosen = watches_cpus(opts) ? CALLGRAPH_FP : CALLGRAPH_DWARF;
	return chosen == CALLGRAPH_DWARF && !STACK_COPY_REGS ? CALLGRAPH_FP : chosen;
}

/* A stack copy comes with the chain of frame pointers, which may reach further. */
static void ask_for_stacks(struct probe *p, const struct capture_options *opts)
{
	enum callgraph callgraph = choose_callgraph(p, opts);
	int64_t depth = kernel_setting("perf_event_max_stack", PERF_MAX_STACK_DEPTH);

	p->event.callgraph = callgraph_names[callgraph];
	if (callgraph == CALLGRAPH_NONE)
		return;
	p->attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	p->attr.sample_max_stack = (uint16_t)MIN(depth, UINT16_MAX);
	p->attr.exclude_callchain_kernel = p->attr.exclude_kernel;
	if (callgraph == CALLGRAPH_FP) {
		p->attr.sample_regs_user = FRAME_POINTER_REGS;
		p->attr.sample_type |= p->attr.sample_regs_user ? PERF_SAMPLE_REGS_USER : 0;
		return;
	}
	p->attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	p->attr.sample_regs_user = STACK_COPY_REGS;
	p->attr.sample_stack_user =
		(uint32_t)align_up(opts->stack_size ? opts->stack_size : STACK_COPY_MAX, 8);
}

static void choose_rate(struct probe *p, const struct capture_options *opts)
{
	bool rare = p->attr.type == PERF_TYPE_TRACEPOINT || p->attr.type == PERF_TYPE_BREAKPOINT;

	if (opts->switches && !strcmp(p->event.name, SWITCH_EVENT)) {
		p->attr.freq = 0;
		p->attr.sample_period = 1;
	} else if (probe_is_sampled(p)) {
		return;
	} else if (opts->period || (rare && !opts->freq)) {
		p->attr.sample_period = MAX(opts->period, 1);
	} else {
		p->attr.freq = 1;
		p->attr.sample_freq = opts->freq ? opts->freq : DEFAULT_FREQ;
	}
}

static void limit_frequency(struct probe *p, const struct diag *diag)
{
	uint64_t most = (uint64_t)kernel_setting("perf_event_max_sample_rate", INT64_MAX);

	if (p->attr.sample_freq <= most)
		return;
	p->attr.sample_freq = most;
	diag_say(diag,
		 "%s: sampling at %" PRIu64 " Hz, the limit in kernel.perf_event_max_sample_rate",
		 p->event.name, most);
}

static void ask_for_samples(struct probe *p, const struct capture_options *opts,
			    const struct diag *diag)
{
	choose_rate(p, opts);
	if (p->attr.freq)
		limit_frequency(p, diag);

	/* A software event that has to report its period ignores a fixed one. */
	if (p->attr.freq || p->attr.sample_period == 1)
		p->attr.sample_type |= PERF_SAMPLE_PERIOD;
	if (p->attr.type == PERF_TYPE_TRACEPOINT)
		p->attr.sample_type |= PERF_SAMPLE_RAW;
	if (p->event.sample_read)
		diag_say(diag, "%s: the modifier S is not supported; sampling it by itself",
			 p->event.name);
	ask_for_stacks(p, opts);
}

static struct error *add_selected(probevec *probes, const struct event *event, bool optional,
				  const struct capture_options *opts, const struct diag *diag)
{
	struct probe *p = add_probe(probes, PROBE_EVENT, event);

	if (!p)
		return error_nomem();
	p->optional = optional;
	if (opts->count_only || event->whole_cpus) {
		p->attr.sample_period = p->attr.freq = 0;
		p->event.callgraph = NULL;
	} else {
		ask_for_samples(p, opts, diag);
	}
	if (event->cpus && !*event->cpus) {
		p->refusal =
			error_new("%s: the CPUs of %s are all offline", event->name, event->pmu);
		return NULL;
	}
	return event->cpus ? cpus_parse(event->cpus, &p->cpus) : NULL;
}

static struct error *add_switches(probevec *probes, const struct choice *choice,
				  const struct capture_options *opts)
{
	struct probe *p =
		probes_add_software(probes, PROBE_SWITCHES, "switches", PERF_COUNT_SW_DUMMY);

	if (!p)
		return error_nomem();
	p->attr.context_switch = 1;
	if (!opts->switches || opts->count_only ||
	    strmap_find(&choice->list.names, STR(SWITCH_EVENT)))
		return NULL;
	p = probes_add_software(probes, PROBE_SWITCHES, SWITCH_EVENT,
				PERF_COUNT_SW_CONTEXT_SWITCHES);
	if (!p)
		return error_nomem();
	p->optional = true;
	ask_for_samples(p, opts, NULL);
	return NULL;
}

static struct error *add_tracker(probevec *probes)
{
	struct probe *p =
		probes_add_software(probes, PROBE_TRACKER, "tracker", PERF_COUNT_SW_DUMMY);

	if (!p)
		return error_nomem();
	p->attr.mmap = p->attr.mmap2 = p->attr.build_id = 1;
	p->attr.comm = p->attr.comm_exec = p->attr.task = 1;
	return NULL;
}

struct error *probes_plan(probevec *out, const struct choice *choice,
			  const struct capture_options *opts, const struct diag *diag)
{
	vec_for_each(event, &choice->list.events)
		TRY(add_selected(out, event, choice->defaults, opts, diag));
	if (choice->defaults) {
		vec_last(out).standby = true;
		vec_last(out).optional = opts->count_only && opts->command;
	}

	/* A trace is of a CPU, and switches say whose code it ran. */
	if (opts->switches || opts->pt)
		TRY(add_switches(out, choice, opts));
	return !opts->count_only || opts->switches || opts->pt ? add_tracker(out) : NULL;
}

struct error *probes_add_addon(probevec *out, struct addon *addon)
{
	const struct event event = { .name = addon->name,
				     .attr = *addon->attr,
				     .whole_cpus = addon->whole_cpus };
	struct probe *p = add_probe(out, PROBE_ADDON, &event);

	if (!p)
		return error_nomem();
	p->addon = addon;
	return NULL;
}

static uint64_t expected_rate(const struct probe *p)
{
	if (p->attr.freq)
		return p->attr.sample_freq;
	if (probe_is_clock(p))
		return NSEC_PER_SEC / p->attr.sample_period;
	return UNKNOWN_RATE;
}

static uint64_t bytes_per_second(const probevec *probes)
{
	uint64_t sum = 0;

	vec_for_each(p, probes)
		if (p->addon)
			sum += p->addon->bytes_per_second;
		else if (probe_is_sampled(p) && !p->standby)
			sum += expected_rate(p) * (SAMPLE_BYTES + p->attr.sample_stack_user);
	return sum;
}

size_t probes_ring_size(const probevec *probes)
{
	uint64_t wanted = bytes_per_second(probes) / 1000 * RING_MILLISECONDS;

	return MIN(MAX(wanted, RING_WANTED_MIN), RING_WANTED_MAX);
}

static bool is_steady(const struct probe *p)
{
	if (!probe_is_sampled(p) || p->addon)
		return p->role != PROBE_SWITCHES;
	return probe_is_clock(p) ||
	       (p->attr.freq && event_kind(str_from(p->event.name)) == EVENT_CYCLES);
}

uint64_t probes_time_to_fill(const probevec *probes, size_t size)
{
	uint64_t rate = bytes_per_second(probes);

	vec_for_each(p, probes)
		if (!is_steady(p))
			return 0;
	return rate ? size * NSEC_PER_SEC / rate : 0;
}

void probes_fit(probevec *probes, const struct rings *rings, const struct diag *diag)
{
	size_t most = rings->size / RING_SAMPLES_MIN;
	bool shrunk = false;

	vec_for_each(p, probes) {
		/* The members of a group must agree on their clock. */
		rings_shape_attr(rings, &p->attr);
		shrunk |= p->attr.sample_stack_user > most;
		p->attr.sample_stack_user = (uint32_t)MIN(p->attr.sample_stack_user, most);
	}
	if (shrunk)
		diag_say(diag,
			 "ring buffers of %zu KiB leave room for only %zu KiB of each stack; "
			 "raise --buffer or ulimit -l for more",
			 rings->size / KIB, most / KIB);
}

void probes_release(probevec *probes)
{
	vec_for_each(p, probes) {
		vec_release(&p->cpus);
		error_free(p->refusal);
	}
	vec_release(probes);
}
