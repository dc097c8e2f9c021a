/* What to do about stacks that were cut short, by the cause that weighs most. */
#pragma once

#include "model/view.h"

/* *@out is in @arena; or NULL, if no stack was cut or none says why. */
struct error *cut_remedy(const struct view *v, struct arena *arena, const char **out);
