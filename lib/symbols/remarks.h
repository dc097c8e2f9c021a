/* Telling the user which names are missing, and how to get them. */
#pragma once

#include "symbols/module-internal.h"

/* Speaks only of modules that left some question open, and says nothing twice. */
void remark_on_modules(const module_list *modules, const struct diag *diag);
