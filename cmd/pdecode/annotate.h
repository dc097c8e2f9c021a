/* pdecode --annotate. */
#pragma once

#include "common/filter.h"
#include "elf/locate.h"
#include "stream/select.h"

struct annotate_options {
	const char *symbol, *event;
	strvec source_dirs; /* the caller releases this */
};

/* clang-format off */
#define ANNOTATE_OPTIONS(opts) \
	OPT_STRING(0, "annotate", "SYMBOL", &(opts)->symbol, \
		   "list a function's source and code, with their shares of the samples"), \
	OPT_STRING(0, "event", "NAME", &(opts)->event, \
		   "annotate with this event, not the first one sampled"), \
	OPT_LIST(0, "source-dir", "DIR", &(opts)->source_dirs, "look for source files in DIR first")
/* clang-format on */

/* Reads all the input of @f and prints the listing. @tid is negative for every thread. */
struct error *annotate_command(struct filter *f, const struct annotate_options *opts,
			       const struct locate_options *where, int64_t tid,
			       const struct time_range *time);
