/* A profile in pprof's format, the protocol buffer of its profile.proto. */
#pragma once

#include "model/quality.h"

/* Appends the message, with the statement and remarks of @q as its comments. */
struct error *render_pprof(struct buf *out, const struct view *v, const struct quality *q,
			   bool gzip);
