/* Intel PT in a live capture. Decoding also needs the capture's context switches. */
#pragma once

#include "capture/addon.h"

/*
 * @sysfs stands for /sys, or is NULL. Fails where there is no Intel PT.
 * Each CPU may lock @lockable bytes, its ring included.
 */
struct error *pt_addon_new(const char *sysfs, size_t lockable, const struct diag *diag,
			   struct addon **out);
