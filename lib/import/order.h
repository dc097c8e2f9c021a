/*
 * Puts raw records in time order. perf copies one ring after another, so a recording
 * is a series of stretches that are each in order already. Only those are noted and
 * merged; records of a mapped file stay where they are.
 */
#pragma once

#include "abi/decoder.h"

struct order;

struct raw_sink {
	struct error *(*put)(void *ctx, struct str raw);
	void *ctx;
};

/* NULL when memory runs out. @decoder tells the records' times, and must outlive the order. */
struct order *order_new(const struct abi_decoder *decoder);
void order_free(struct order *o);

/* Takes a whole record inside @file, a mapping that outlives the order. */
struct error *order_add_mapped(struct order *o, struct str raw, const struct str *file);

/* Copies a whole record. Once many are waiting, the copies go to a scratch file. */
struct error *order_add_copy(struct order *o, struct str raw);

/*
 * perf has been round all its rings. Nothing to come is older than the newest
 * record of the round before, so all up to that goes to @sink.
 */
struct error *order_end_round(struct order *o, struct raw_sink sink);

/* Gives @sink all that is left. Equal times keep the order of arrival. */
struct error *order_drain(struct order *o, struct raw_sink sink);
