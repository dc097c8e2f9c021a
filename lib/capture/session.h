/* What all the runs of one capture share, and what each leaves behind. */
#pragma once

#include "base/boot.h"
#include "base/random.h"
#include "capture/choice.h"
#include "capture/control.h"
#include "capture/launcher.h"
#include "capture/mapped-files.h"
#include "capture/scope.h"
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
	char boot[BOOT_ID_MAX];
	char batch[BATCH_ID_MAX];
	struct random random;
	bool kernel_hidden;
	uint64_t samples, lost, declined, throttled;
};

/* Which run it is, and how it went. */
struct run_status {
	enum command command;
	uint64_t rep;

	bool begun, ended; /* its `run` record is written; its `end` */
	struct workload_exit outcome;
	const char *stopped; /* NULL unless we ended it */
	bool interrupted;
	uint64_t time, samples, lost, declined, throttled;
};

static inline const char *const *session_argv(const struct session *s, enum command command)
{
	return command == COMMAND_BASE ? s->opts->base : s->opts->command;
}
