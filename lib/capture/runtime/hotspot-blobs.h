/*
 * The code cache of one JVM, which holds the interpreter, stubs and compiled methods,
 * each in a blob. A blob gets a `jit` record with its frame's shape when it is first met.
 */
#pragma once

#include "capture/runtime/hotspot-methods.h"
#include "capture/runtime/hotspot-x86.h"

struct code_heap {
	uint64_t low, high;
	uint64_t segment_map;
	unsigned segment_shift;
};

struct code_blob {
	uint64_t addr, identity;
	uint64_t turn;	     /* when that was last checked */
	uint64_t generation; /* grows when another blob takes its address */
	struct buf header, name;
	struct frame_shape shape;
	bool is_method, is_interpreter;
};

/* Set `methods`, and zero the rest. */
struct hotspot_blobs {
	struct hotspot_methods *methods;
	VEC(struct code_heap) heaps;
	uint64_t low, high; /* of them all */
	struct idmap known; /* by address */
	struct buf bytes;
};

/* Call this once the JVM has started. */
struct error *hotspot_blobs_find_heaps(struct hotspot_blobs *b);

/* *@out is NULL if no blob holds @pc. Otherwise it lasts as long as @b. */
struct error *hotspot_blob_at(struct hotspot_blobs *b, uint64_t pc, const struct record *sample,
			      struct code_blob **out);

/* Brings @blob up to date, at most once a turn. */
struct error *hotspot_blob_check(struct hotspot_blobs *b, struct code_blob *blob,
				 const struct record *sample);

/* Writes a record for the instruction at @pc alone, if the frame is not whole there. */
struct error *hotspot_blob_interrupted(struct hotspot_blobs *b, struct code_blob *blob, uint64_t pc,
				       const struct record *sample);

/* Where its instructions start. */
uint64_t hotspot_blob_code(const struct hotspot_layout *l, struct code_blob *blob);

void hotspot_blobs_release(struct hotspot_blobs *b);
