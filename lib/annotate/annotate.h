/* A stage that takes a whole stream, and then lists the functions that a name stands for. */
#pragma once

#include "annotate/hits.h"
#include "annotate/sources.h"
#include "stream/output.h"

/* The caller sets the filter of the hits, the sources' folders and the last two; the rest is 0. */
struct annotator {
	struct hits hits;
	struct sources sources;
	struct output *out;
	const struct diag *diag;
};

/* Sets *@sink, which is to get the stream. Release @a whatever the outcome. */
struct error *annotator_open(struct annotator *a, struct locator *locator, struct sink *sink);

/*
 * @symbol is NAME, NAME@DSO or NAME@0xADDRESS. Of several matches, all are named
 * and those with samples listed. No match is an ERROR_NEGATIVE.
 */
struct error *annotate(struct annotator *a, struct str symbol);

void annotator_release(struct annotator *a);
