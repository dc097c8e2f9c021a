#include "events/generic.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "events/breakpoint.h"

#define HW(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define SW(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id

static const struct generic_event counters[] = {
	{ HW(CPU_CYCLES), "cycles", "cpu-cycles", "Core clock cycles" },
	{ HW(INSTRUCTIONS), "instructions", NULL, "Retired instructions" },
	{ HW(CACHE_REFERENCES), "cache-references", NULL, "Accesses, mostly to the last cache" },
	{ HW(CACHE_MISSES), "cache-misses", NULL, "Misses, mostly in the last cache" },
	{ HW(BRANCH_INSTRUCTIONS), "branches", "branch-instructions", "Retired branches" },
	{ HW(BRANCH_MISSES), "branch-misses", NULL, "Mispredicted branches" },
	{ HW(BUS_CYCLES), "bus-cycles", NULL, "Bus clock cycles" },
	{ HW(STALLED_CYCLES_FRONTEND), "stalled-cycles-frontend", "idle-cycles-frontend",
	  "Cycles in which nothing was issued" },
	{ HW(STALLED_CYCLES_BACKEND), "stalled-cycles-backend", "idle-cycles-backend",
	  "Cycles in which nothing was retired" },
	{ HW(REF_CPU_CYCLES), "ref-cycles", NULL, "Cycles at the nominal frequency" },
	{ SW(CPU_CLOCK), "cpu-clock", NULL, "Time by a timer on each CPU" },
	{ SW(TASK_CLOCK), "task-clock", NULL, "Time for which the task ran" },
	{ SW(PAGE_FAULTS), "page-faults", "faults", "Page faults" },
	{ SW(CONTEXT_SWITCHES), "context-switches", "cs", "Context switches" },
	{ SW(CPU_MIGRATIONS), "cpu-migrations", "migrations", "Moves to another CPU" },
	{ SW(PAGE_FAULTS_MIN), "minor-faults", NULL, "Page faults that needed no I/O" },
	{ SW(PAGE_FAULTS_MAJ), "major-faults", NULL, "Page faults that needed I/O" },
	{ SW(ALIGNMENT_FAULTS), "alignment-faults", NULL, "Unaligned accesses that were mended" },
	{ SW(EMULATION_FAULTS), "emulation-faults", NULL, "Instructions that were emulated" },
	{ SW(DUMMY), "dummy", NULL, "Counts nothing, and carries side-band records" },
	{ SW(BPF_OUTPUT), "bpf-output", NULL, "Samples that BPF programs write" },
	{ SW(CGROUP_SWITCHES), "cgroup-switches", NULL, "Context switches to another cgroup" },
};

/* The words of a cache event's name, in the kernel's order. Each has its usual spelling first. */
typedef const char *spellings[6];

static const spellings caches[] = {
	{ "L1-dcache", "l1-d", "l1d", "L1-data" },
	{ "L1-icache", "l1-i", "l1i", "L1-instruction" },
	{ "LLC", "L2" },
	{ "dTLB", "d-tlb", "Data-TLB" },
	{ "iTLB", "i-tlb", "Instruction-TLB" },
	{ "branch", "branches", "bpu", "btb", "bpc" },
	{ "node" },
};

static const spellings operations[] = {
	{ "load", "loads", "read" },
	{ "store", "stores", "write" },
	{ "prefetch", "prefetches", "speculative-read", "speculative-load" },
};

static const spellings results[] = {
	{ "refs", "reference", "ops", "access" },
	{ "misses", "miss" },
};

enum { PLURAL = 1, NO_WORD = -1 };

static bool cache_event(uint64_t cache, uint64_t op, uint64_t result, struct generic_event *out)
{
	bool only_read = cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU;

	if (cache >= ARRAY_SIZE(caches) || op >= ARRAY_SIZE(operations) ||
	    result >= ARRAY_SIZE(results) || (only_read && op != PERF_COUNT_HW_CACHE_OP_READ) ||
	    (cache == PERF_COUNT_HW_CACHE_L1I && op == PERF_COUNT_HW_CACHE_OP_WRITE))
		return false;
	*out = (struct generic_event){
		.type = PERF_TYPE_HW_CACHE,
		.config = cache | op << 8 | result << 16,
		.description = result ? "Misses in a cache" : "Accesses to a cache",
	};
	snprintf(out->name, sizeof(out->name), "%s-%s%s", caches[cache][0],
		 operations[op][result ? 0 : PLURAL], result ? "-misses" : "");
	return true;
}

/* Takes one of @words off @rest, with the dash that may follow, and returns its index. */
static int take_word(struct str *rest, const spellings *words, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		for (const char *const *word = words[i]; *word; word++) {
			size_t len = strlen(*word);

			if (len > rest->len || strncasecmp(rest->ptr, *word, len) ||
			    (len < rest->len && rest->ptr[len] != '-'))
				continue;
			*rest = str_skip(*rest, MIN(len + 1, rest->len));
			return (int)i;
		}
	}
	return NO_WORD;
}

static bool find_cache_event(struct str name, struct generic_event *out)
{
	struct str rest = name;
	int cache = take_word(&rest, caches, ARRAY_SIZE(caches));
	int op = take_word(&rest, operations, ARRAY_SIZE(operations));
	int result = take_word(&rest, results, ARRAY_SIZE(results));

	if (op == NO_WORD)
		op = take_word(&rest, operations, ARRAY_SIZE(operations));
	if (cache == NO_WORD || rest.len || str_ends(name, "-"))
		return false;
	return cache_event((uint64_t)cache, (uint64_t)MAX(op, 0), (uint64_t)MAX(result, 0), out);
}

bool generic_find(struct str name, struct generic_event *out)
{
	for (const struct generic_event *e = counters; e < counters + ARRAY_SIZE(counters); e++) {
		if (str_is_nocase(name, e->name) ||
		    (e->synonym && str_is_nocase(name, e->synonym))) {
			*out = *e;
			return true;
		}
	}
	return find_cache_event(name, out);
}

bool generic_at(size_t index, struct generic_event *out)
{
	const size_t nresults = ARRAY_SIZE(results), per_cache = ARRAY_SIZE(operations) * nresults;

	if (index < ARRAY_SIZE(counters)) {
		*out = counters[index];
		return true;
	}
	index -= ARRAY_SIZE(counters);
	for (size_t i = 0; i < ARRAY_SIZE(caches) * per_cache; i++)
		if (cache_event(i / per_cache, i % per_cache / nresults, i % nresults, out) &&
		    !index--)
			return true;
	return false;
}

bool generic_name(const struct perf_event_attr *attr, struct buf *out)
{
	uint64_t config = attr->config;
	struct generic_event event;

	if (attr->type == PERF_TYPE_RAW) {
		buf_printf(out, "r%" PRIx64, config);
		return true;
	}
	if (attr->type == PERF_TYPE_BREAKPOINT) {
		buf_printf(out, BREAKPOINT_PREFIX "0x%" PRIx64 "/%" PRIu64 ":%s",
			   (uint64_t)attr->bp_addr, (uint64_t)attr->bp_len,
			   breakpoint_access_name(attr->bp_type));
		return true;
	}
	if (attr->type != PERF_TYPE_SOFTWARE)
		config &= PERF_HW_EVENT_MASK;
	for (size_t i = 0; generic_at(i, &event); i++) {
		if (event.type == attr->type && event.config == config) {
			buf_puts(out, event.name);
			return true;
		}
	}
	return false;
}

const char *generic_pmu(uint32_t type)
{
	static const char *const names[] = {
		[PERF_TYPE_HARDWARE] = "cpu",
		[PERF_TYPE_SOFTWARE] = "software",
		[PERF_TYPE_TRACEPOINT] = "tracepoint",
		[PERF_TYPE_HW_CACHE] = "cpu",
		[PERF_TYPE_RAW] = "cpu",
		[PERF_TYPE_BREAKPOINT] = "breakpoint",
	};

	return type < ARRAY_SIZE(names) ? names[type] : NULL;
}

bool generic_to_pmuv3(struct perf_event_attr *attr)
{
	static const uint8_t codes[] = {
		[PERF_COUNT_HW_CPU_CYCLES] = 0x11,	    [PERF_COUNT_HW_INSTRUCTIONS] = 0x08,
		[PERF_COUNT_HW_CACHE_REFERENCES] = 0x04,    [PERF_COUNT_HW_CACHE_MISSES] = 0x03,
		[PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = 0x21, [PERF_COUNT_HW_BRANCH_MISSES] = 0x10,
	};
	uint32_t pmu = (uint32_t)(attr->config >> PERF_PMU_TYPE_SHIFT);
	uint64_t id = attr->config & PERF_HW_EVENT_MASK;

	if (attr->type != PERF_TYPE_HARDWARE || !pmu || id >= ARRAY_SIZE(codes))
		return false;
	attr->type = pmu;
	attr->config = codes[id];
	return true;
}
