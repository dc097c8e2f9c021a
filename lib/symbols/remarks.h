/* Telling the user which names are missing, and how to get them. */
#pragma once

#include "symbols/module.h"

/*
 * Speaks of the modules that matter, the worst first: those whose `misses` are a
 * fair share of @records. If that is 0, any that left a question open matters.
 */
void remark_on_modules(const module_list *modules, uint64_t records, const struct diag *diag);
