/*
 * A language runtime, as a capture sees it. It tells its processes by what they
 * map, writes `jit` records for their code, and adds its own frames to their
 * samples. A new one is a file that defines this, and a row in runtimes.c.
 */
#pragma once

#include <sys/types.h>

#include "base/strmap.h"
#include "capture/launcher.h"
#include "capture/runtime/remote.h"

/* What all runtimes share during a run. */
struct runtime_context {
	struct sink out; /* for `jit` records, which go before the record in hand */
	const struct diag *diag;
	struct watchers *watchers;
	bool waits;	      /* there will be samples of them */
	bool chosen;	      /* the user named the processes, or their ancestors */
	bool started;	      /* we started the processes, and the runtimes have prepared them */
	bool over;	      /* the run has ended, so the processes that are left outlive it */
	uint64_t turn;	      /* grows whenever files and memory may have changed */
	struct strmap said;   /* remarks */
	struct strmap not_go; /* build IDs */
	struct buf scratch;
	struct remote_pages pages;
};

/* A process, from its fork or exec on. */
struct guest {
	struct runtime_context *context;
	pid_t pid;
	uint64_t born;	     /* or 0 if that was before the capture */
	bool generates_code; /* an earlier map than the one in hand may hold some */
	bool claimed;	     /* a runtime names all of its generated code */
};

/* All calls come from the capture's thread. A guest outlives its state. */
struct runtime {
	/* It only reads files that the process has chosen to write, so it is never turned off. */
	bool passive;

	/* Makes a workload ask the runtime for help, with memory from @arena. May be NULL. */
	struct error *(*prepare)(struct workload_spec *spec, struct arena *arena);

	/* Sets *@state if the `map` record @map shows @guest to be one of its processes. */
	struct error *(*detect)(struct guest *guest, const struct record *map, void **state);

	/* The same for the @child of a process that has the state @parent. May be NULL. */
	struct error *(*inherit)(const void *parent, struct guest *child, void **state);

	/* Every few milliseconds, before the rings are read. May be NULL. */
	struct error *(*turn)(void *state);

	/* What it adds to @sample has to last only until the next call. */
	struct error *(*sample)(void *state, struct record *sample);

	/* The process has ended, or the run has. */
	void (*free)(void *state);
};

extern const struct runtime native_runtime, python_runtime, go_runtime, hotspot_runtime,
	jvm_listing_runtime, node_runtime, perf_map_runtime, jitdump_runtime;

/* Makes a remark about @guest, unless it has been made about another. */
static inline struct error *runtime_say(const struct guest *guest, const char *remark)
{
	bool added;

	if (!strmap_intern(&guest->context->said, str_from(remark), &added))
		return error_nomem();
	if (added)
		diag_say(guest->context->diag, "process %d: %s", guest->pid, remark);
	return NULL;
}

/* Starts a `jit` record that is to go before @sample. */
static inline void jit_record_init(struct record *rec, const struct record *sample, uint64_t addr,
				   uint64_t len, struct str name)
{
	record_init(rec, REC_JIT);
	record_copy_field(rec, sample, F_TIME);
	record_copy_field(rec, sample, F_PID);
	record_set_u64(rec, F_ADDR, addr);
	record_set_u64(rec, F_LEN, len);
	record_set_str(rec, F_NAME, name);
}

/* The base name of the file that @map is of. */
static inline struct str mapped_name(const struct record *map)
{
	return str_basename(record_str(map, F_PATH));
}
