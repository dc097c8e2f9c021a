/* Call frame information: finds the entry for an address in .eh_frame or .debug_frame. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "base/vec.h"

/* A section's contents, and the address of the first byte. */
struct cfi_section {
	struct str bytes;
	uint64_t addr;
	unsigned word; /* the size of an address in it */
};

struct cfi {
	/* The caller sets these, and zeroes the rest. */
	struct cfi_section frames;
	struct cfi_section header; /* .eh_frame_hdr; if it is empty, we make our own index */
	bool debug_frame;

	bool indexed;
	VEC(struct cfi_index_entry) index;
};

/* A frame description entry, with what it takes from its CIE. It points into the sections. */
struct fde {
	const struct cfi *cfi;
	uint64_t start, end; /* equal if there is no entry */
	struct str initial, instructions;
	uint64_t code_factor, return_reg;
	int64_t data_factor;
	uint8_t encoding; /* of addresses */
	bool signal;
};

/* Faulty entries count as absent. */
struct error *cfi_find(struct cfi *cfi, uint64_t addr, struct fde *out);

/* Reads an address from the instructions of @fde. */
uint64_t fde_read_address(const struct fde *fde, struct cursor *c);

/* The address of .eh_frame according to .eh_frame_hdr, or 0. */
uint64_t cfi_frames_address(const struct cfi_section *header);

void cfi_release(struct cfi *cfi);
