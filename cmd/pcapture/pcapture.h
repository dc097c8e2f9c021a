/* The two things that pcapture does. Each returns the exit status. */
#pragma once

#include "capture/options.h"
#include "common/filter.h"

int capture_live(const struct capture_options *opts, const struct filter_options *io,
		 const struct diag *diag);
int capture_import(const char *path, const struct capture_options *opts,
		   const struct filter_options *io, const struct diag *diag);
