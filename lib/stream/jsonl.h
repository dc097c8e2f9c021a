#pragma once

#include "stream/record.h"

/* Appends @rec as one line of JSON, with its type under "record". */
struct error *jsonl_encode(struct buf *out, const struct record *rec);
