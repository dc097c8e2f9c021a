/* What all the runs of one capture share, and what each leaves behind. */
#pragma once

#include "base/boot.h"
#include "base/random.h"
#include "capture/choice.h"
#include "capture/control.h"
#include "capture/coverage/coverage.h"
#include "capture/input-replay.h"
#include "capture/launcher.h"
#include "capture/mapped-files.h"
#include "capture/output-keeper.h"
#include "capture/scope.h"
#include "capture/simulate/simulation.h"
#include "capture/spool.h"
#include "stream/writer.h"

/* As env(1) has them. */
enum { STATUS_TROUBLE = 125, STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127 };

enum { BATCH_ID_MAX = 17 };

struct session {
	const struct capture_options *opts;
	const struct launcher *launcher;
	struct writer *writer;
	int signal_fd;
	const struct diag *diag;
	const struct diag *setup_diag; /* silent after the first run, which has said it all */

	struct scope scope;
	struct choice choice;
	struct control control;
	struct cache_queue *cache_queue;
	struct mapped_files *mapped;
	struct spool *spool;
	struct output_keeper keeper;
	struct simulation *simulation;
	struct task_times task_times;
	struct input_replay input;
	char boot[BOOT_ID_MAX];
	char batch[BATCH_ID_MAX];
	struct random random;
	bool kernel_hidden;
	bool perf_clock; /* an add-on tells the time */
	uint64_t samples, lost, declined, throttled;
};

/* Which run it is, and how it went. */
struct run_status {
	const char *const *argv; /* or NULL */
	const char *role;	 /* or NULL */
	const strvec *settings;	 /* KEY=VALUE, on top of the user's; or NULL */
	uint64_t rep;
	uint64_t deadline; /* when to give it up as hung; or 0 */
	int output;	   /* its standard output, or -1 */

	bool announced; /* its `run` record is written */
	bool begun;	/* so is all else that precedes the first sample */
	struct workload_exit outcome;
	int accepted;	     /* its real status, if that was not 0 but counts as that */
	const char *stopped; /* NULL unless we ended it */
	bool interrupted;
	uint64_t work; /* its count of the clock, or else of cycles; 0 if it has neither */
	uint64_t time, samples, lost, declined, throttled;
};

/* Would its counts mislead? A harness runs for as long as it likes, whatever its speed. */
static inline bool goes_uncounted(const struct session *s, const struct run_status *run)
{
	return (run->interrupted && is_benchmark(s->opts)) || s->opts->results;
}
