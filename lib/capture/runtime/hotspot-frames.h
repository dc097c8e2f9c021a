/*
 * Finds the Java frames in a sample's copy of the stack. We do not unwind here, so
 * we take every word that may be part of one, and say where it lies: the unwinder
 * then picks those that are. A compiled frame is anchored at the word that holds its
 * program counter, or just below the stack, and an interpreted one at its method.
 */
#pragma once

#include "capture/runtime/hotspot-blobs.h"

/* Set `blobs` and `all_described`, and zero the rest. */
struct hotspot_frames {
	struct hotspot_blobs *blobs;
	bool all_described; /* see hotspot_scopes() */
	struct idmap sites; /* by program counter */
	VEC(uint64_t) places, anchors;
};

/* Writes the `jit` records that @sample needs, and lends it its frames until the next call. */
struct error *hotspot_frames_add(struct hotspot_frames *f, struct record *sample);

void hotspot_frames_release(struct hotspot_frames *f);
