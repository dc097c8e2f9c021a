/* A perf.data put together from its parts, as a file or as a pipe, and then imported. */
#pragma once

#include "abi/forge.h"
#include "import/perf/format.h"

/* The recipe's one event has these fields, and the ID 1. */
#define RECIPE_FIELDS (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

enum { RECIPE_FEATURES = 32 };

struct recipe {
	struct perf_event_attr attr; /* written at its `size`, with zeroes after what we know */
	struct buf data, features[RECIPE_FEATURES];
	bool killed; /* the header is as perf writes it at the start */
};

void recipe_init(struct recipe *r);

/* Each replaces the contents of @out. */
void recipe_as_file(const struct recipe *r, struct buf *out);
void recipe_as_pipe(const struct recipe *r, struct buf *out);

void forge_sample(struct buf *b, uint64_t time, uint64_t ip);
void forge_round(struct buf *b);
void forge_u32(struct buf *b, uint32_t value);
void forge_string(struct buf *b, const char *text); /* as features have them */

/* By import_file(), from a file in the current directory. */
struct error *import_mapped(struct str bytes, struct sink sink);

/* As if @bytes, a pipe's, were arriving through one. */
struct error *import_streamed(struct str bytes, struct sink sink);
