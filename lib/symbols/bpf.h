/* Code that the kernel generates (BPF programs, trampolines), as it comes and goes. */
#pragma once

#include "stream/record.h"
#include "symbols/module.h"
#include "symbols/ranges.h"

/* All zeroes is a new one. */
struct bpf_code {
	struct ranges loaded;  /* to modules */
	struct module *newest; /* of those that a ksym has made */
	struct strmap btf;     /* from IDs to string tables */
};

/* Follows run, ksym, bpfprog and btf. New modules join @modules, and stay when unloaded. */
struct error *bpf_code_apply(struct bpf_code *b, module_list *modules, const struct record *rec);

/* NULL if nothing is loaded at @addr. */
struct module *bpf_code_find(const struct bpf_code *b, uint64_t addr);

void bpf_code_release(struct bpf_code *b);
