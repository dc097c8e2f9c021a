/* What the files behind <perfpipe/stream.h> share. */
#pragma once

#include "perfpipe/stream.h"
#include "stream/record.h"

/* A record, and the memory for what has been set in it. */
struct pp_record {
	struct record *rec;
	struct arena arena;
};

/* A pp_error is a struct error under another name. */
static inline struct pp_error *publish(struct error *err)
{
	return (struct pp_error *)err;
}
