/* Folded stacks, as flame graph tools read them: "comm;root;...;leaf COUNT", in byte order. */
#pragma once

#include "model/view.h"
#include "stream/output.h"

struct error *render_folded(struct output *out, const struct view *v);
