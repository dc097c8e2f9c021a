/* A tracepoint's raw data as arg.NAME fields. */
#pragma once

#include "stream/record.h"

struct tracepoint;

/* @format is the text of its `format` file in tracefs. */
struct error *tracepoint_new(struct str format, struct tracepoint **out);

/* Accepts NULL. */
void tracepoint_free(struct tracepoint *tp);

/*
 * Adds a field for each that the `raw` of @rec holds; they last until the next call.
 * Numbers are decimal, pointers and kernel addresses hex, and arrays joined by commas.
 */
struct error *tracepoint_add_args(struct tracepoint *tp, struct record *rec);
