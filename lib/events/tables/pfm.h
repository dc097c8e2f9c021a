/*
 * libpfm4's tables of core events. The library is loaded only here: its 40,000 relocations
 * would otherwise slow down every start of pcapture.
 */
#pragma once

#include "base/buf.h"

/*
 * Appends an index for @cpuid, or nothing if libpfm4 is absent or does not know that CPU.
 * It changes the environment for a moment, so no other thread may be running.
 */
struct error *pfm_compile(const char *cpuid, struct buf *out);
