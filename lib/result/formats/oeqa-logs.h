/* OEQA's logs: plain, compressed, or moved by a store to files beside testresults.json. */
#pragma once

#include "base/buf.h"
#include "base/json.h"

#define OEQA_FILE "testresults.json"

/* Appends what the base64 of a zlib stream stands for. */
struct error *oeqa_inflate(struct str base64, struct buf *out);

/* Appends @log, which is a string or { "compressed": ... }. Anything else is empty. */
struct error *oeqa_decode_log(const struct json *log, struct buf *out);

/* Replace @out with the name of the file for a ptest @suite, or for the raw log of a @family. */
void oeqa_suite_log_name(struct buf *out, struct str suite);
void oeqa_raw_log_name(struct buf *out, struct str family);
