/*
 * libpfm4's tables of core events. The library is loaded only here: its 40,000 relocations
 * would otherwise slow down every start of pcapture.
 */
#pragma once

#include "events/tables/tree.h"

/*
 * Appends an index for @cpuid, or nothing if libpfm4 is absent or does not know that CPU.
 * The library joins the @inputs.
 * It changes the environment for a moment, so no other thread may be running.
 */
struct error *pfm_compile(const char *cpuid, struct inputs *inputs, struct buf *out);
