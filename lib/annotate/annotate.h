/* Finds the functions that a name stands for, and lists them. */
#pragma once

#include "annotate/hits.h"
#include "annotate/sources.h"
#include "stream/output.h"

struct annotator {
	const struct hits *hits;
	struct sources *sources;
	struct output *out;
	const struct diag *diag;
};

/*
 * @symbol is NAME, NAME@DSO or NAME@0xADDRESS. Of several matches, all are named
 * and those with samples listed. No match is an ERROR_NEGATIVE.
 */
struct error *annotate(const struct annotator *a, struct str symbol);
