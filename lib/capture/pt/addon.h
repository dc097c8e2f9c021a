/* Intel PT in a live capture. Decoding also needs the capture's context switches. */
#pragma once

#include "capture/addon.h"

/* @sysfs stands for /sys, or is NULL. Fails where there is no Intel PT. */
struct error *pt_addon_new(const char *sysfs, const struct diag *diag, struct addon **out);
