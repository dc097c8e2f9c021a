/* A store keeps the long logs of a run as plain files beside its testresults.json. */
#pragma once

#include "formats/format.h"

/* Puts back into @run the logs that it lacks, from beside @file. */
struct error *side_logs_gather(struct json *run, const struct result_file *file,
			       struct arena *arena, struct quota *quota);

/* Sets *@text to where the file @name is to be written, or to NULL if that name is taken. */
typedef struct error *side_log_opener(void *ctx, const char *name, struct buf **text);

/* Moves the logs out of @run. One whose name is taken stays where it is. */
struct error *side_logs_extract(struct json *run, struct quota *quota, side_log_opener *open,
				void *ctx);
