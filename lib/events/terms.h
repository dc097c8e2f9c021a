/* Terms, as in "event=0x3c,umask=1,period=1000", to the bits and settings that they stand for. */
#pragma once

#include "events/event.h"
#include "events/pmu.h"
#include "events/syntax.h"

/* "r1a8" or "r0x1a8" */
bool terms_parse_raw(struct str text, uint64_t *code);

/* Applies name, period, freq and call-graph, which any event takes. Strings go to @arena. */
struct error *terms_apply_settings(struct str terms, struct arena *arena, struct event *event);

/* How many of @terms are not such settings. */
size_t terms_count_code(struct str terms);

/* The first of @terms that can only be the name of an event on @pmu; its ptr may be NULL. */
struct str terms_find_name(struct str terms, const struct pmu *pmu);

/*
 * Encodes a name's own terms, @defined, and then the user's, which replace them. Of the user's,
 * the settings and the name are passed over.
 */
struct error *terms_encode(const struct pmu *pmu, struct str defined, struct str given,
			   uint64_t config[PMU_CONFIGS]);
