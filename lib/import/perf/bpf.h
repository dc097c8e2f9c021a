/* The BPF programs and type information that perf.data keeps apart from their load events. */
#pragma once

#include "base/cursor.h"
#include "base/idmap.h"
#include "stream/record.h"

/* All zeroes is an empty one. */
struct bpf_sections {
	struct idmap programs, btfs; /* by ID */
	struct arena arena, scratch;
};

struct error *bpf_sections_read_programs(struct bpf_sections *s,
					 struct cursor *c); /* FEATURE_BPF_PROG_INFO */
struct error *bpf_sections_read_btfs(struct bpf_sections *s,
				     struct cursor *c); /* FEATURE_BPF_BTF */

/* Completes the decoder's `bpfprog` record and gives it to @sink, after its `btf` if that is new.
 */
struct error *bpf_sections_put_program(struct bpf_sections *s, struct record *rec,
				       struct sink sink);

void bpf_sections_release(struct bpf_sections *s);
