/* The kernel's description of a BPF program, as a `bpfprog` record. */
#pragma once

#include <linux/bpf.h>

#include "stream/record.h"

struct btf;

/*
 * Gives @rec its id, tag, name, type, btf, funcs, addrs, lens, code, lineaddrs
 * and lineinfo; time and op are the caller's. The arrays of @info (jited_ksyms,
 * jited_func_lens, jited_prog_insns, func_info, line_info, jited_line_info) are
 * pointers, at any alignment, to as many items as it counts, or are 0. `funcs`
 * are the subprograms' own names from @btf, which may be NULL.
 * The record borrows from all three and from @scratch.
 */
struct error *abi_bpfprog(const struct bpf_prog_info *info, const struct btf *btf,
			  struct arena *scratch, struct record *rec);
