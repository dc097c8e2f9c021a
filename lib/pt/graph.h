/*
 * The code of a run as a graph of basic blocks, which grows as walks reach new
 * places. Threads may share it, and all that it lends lasts as long as it does.
 */
#pragma once

#include "base/idmap.h"
#include "elf/locate.h"
#include "pt/block.h"
#include "pt/history.h"
#include "unwind/eh-frame.h"

enum gap_reason {
	GAP_NONE,
	GAP_OVERFLOW,
	GAP_LOST,
	GAP_BAD_PACKET,
	GAP_UNMAPPED,
	GAP_NO_CODE,
	GAP_NO_THREAD,
	GAP_BAD_INSTRUCTION,
	GAP_MISMATCH,
	GAP_UNSEEN_CALL,
	GAP_ENDLESS,
	GAP_NO_MEMORY, /* ends the walk, and is never shown */
};

/* What we have of one image. */
struct code {
	struct elf_file *file; /* or NULL, and then... */
	struct error *why_not; /* ...this tells why, until someone takes it */
	uint64_t entry;	       /* where a program starts */
	uint64_t anchor;       /* the kernel's: the address of that symbol in the file, or 0 */
	struct cfi cfi;	       /* not for threads to share */
	struct idmap blocks;
};

/* Addresses at which one segment of a file is mapped. */
struct window {
	uint64_t start, len;
	uint64_t bias; /* an address, less what the file calls it */
	struct code *code;
};

static inline bool window_holds(const struct window *w, uint64_t addr)
{
	return addr - w->start < w->len;
}

struct graph;

/* It uses the `priv` of images. NULL when memory runs out. */
struct graph *graph_new(const struct locator *locator);
void graph_free(struct graph *g);

/* Finds the window around @addr. On GAP_NO_CODE it is empty, but has its `code`. */
enum gap_reason graph_window(struct graph *g, const struct context *c, uint64_t addr,
			     struct window *out);

/* The block that starts at @addr, in @w. Takes a lock, so remember the answer. */
enum gap_reason graph_block(struct graph *g, const struct window *w, uint64_t addr, unsigned bits,
			    const struct block **out);
