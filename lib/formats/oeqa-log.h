/* OEQA's logs: plain, compressed, or moved by a store to files beside testresults.json. */
#pragma once

#include "base/buf.h"
#include "base/json.h"
#include "formats/quota.h"

#define OEQA_FILE "testresults.json"

/* Appends what the base64 of a zlib stream stands for. */
struct error *oeqa_inflate(struct str base64, struct quota *quota, struct buf *out);

/* Appends @log, which is a string or { "compressed": ... }. Anything else is empty. */
struct error *oeqa_decode_log(const struct json *log, struct quota *quota, struct buf *out);

/* Replaces @out with the name of the file for the log of a ptest @suite. */
void oeqa_suite_log_name(struct buf *out, struct str suite);

/* The raw logs that a store moves out, ptest's first. The list ends in a NULL key. */
extern const struct oeqa_raw_log {
	const char *key, *sections; /* in a run's "result" */
	const char *file;
} oeqa_raw_logs[];
