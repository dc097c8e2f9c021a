/* One event as a vendor's JSON gives it, in Linux's layout or perfmon's. */
#pragma once

#include "base/json.h"
#include "base/strmap.h"
#include "events/definition.h"

struct entry_reader {
	const char *core;		/* the PMU of events without a Unit */
	const struct strmap *standards; /* from lower-case names to the JSON of ArchStdEvents */
	definition_visitor *visit;
	void *ctx;
};

/* Visits the events and the metrics of a file's JSON. Errors give the line. */
struct error *entries_read(const struct entry_reader *reader, const struct json *root);

/* Adds a file's entries to @standards, which borrows them. */
struct error *entries_standardize(const struct json *root, struct strmap *standards);
