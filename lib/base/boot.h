/* The kernel's boot ID, which tells whether addresses and process IDs are still those of a run. */
#pragma once

#include "base/file.h"

enum { BOOT_ID_MAX = 64 };

/* Leaves @id empty if the running kernel does not tell. */
static inline void boot_id_read(char id[BOOT_ID_MAX])
{
	if (!file_read_value(id, BOOT_ID_MAX, "/proc/sys/kernel/random/boot_id"))
		id[0] = '\0';
}
