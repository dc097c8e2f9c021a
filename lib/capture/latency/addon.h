/* --latency: `call` and `return` records for the functions that the user names. */
#pragma once

#include "capture/addon.h"
#include "capture/proc.h"

/*
 * For one run, on @pids. If they are yet to exec a command, that is @argv; otherwise
 * this is NULL. A function that cannot be found is an error. Lack of privilege is a
 * remark, and leaves the rest of the capture as it is.
 */
struct error *latency_addon_new(const strvec *requests, const pidvec *pids, const char *const *argv,
				const struct diag *diag, struct addon **out);
