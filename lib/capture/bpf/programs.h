/* Reads BPF programs from the kernel, as `btf`, `ksym` and `bpfprog` records. */
#pragma once

#include "base/idmap.h"
#include "stream/record.h"

/* The caller sets `out`, and zeroes the rest. */
struct bpf_programs {
	struct sink out;

	/* How many programs have only their names, by cause. */
	uint64_t vanished, forbidden;

	/* Some program that was already loaded runs through a trampoline or a dispatcher. */
	bool has_trampolines;

	struct idmap loaded, written_btfs;
	struct btf *btf; /* the last one used, since programs come in runs that share it */
	uint32_t btf_id;
	struct arena scratch;
};

/*
 * Moves *@id, 0 at first, to the next loaded program. False at the end, where
 * errno is ENOENT unless we may not list them.
 */
bool bpf_programs_next(uint32_t *id);

/* Writes the program @id and its ksyms, with no time, unless it is gone or known. */
struct error *bpf_programs_synthesize(struct bpf_programs *p, uint32_t id);

/*
 * Writes @event, a `bpfprog` as the kernel announces it, with all that can still
 * be read of a loaded program, or else with the name in @ksym and a reason.
 */
struct error *bpf_programs_follow(struct bpf_programs *p, struct record *event, struct str ksym);

void bpf_programs_release(struct bpf_programs *p);
