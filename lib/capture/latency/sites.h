/*
 * Where to put the probes that time a function.
 *
 * The kernel's return probes replace a return address, which kills a program that
 * throws an exception past it or moves its stack, as Go does. So these go on the
 * function's return instructions instead. A function that ends by jumping to
 * another needs them also on the instructions that it returns to.
 */
#pragma once

#include "capture/latency/files.h"
#include "disasm/disasm.h"

struct timed_function {
	const char *name;
	struct probed_file *file;
	bool is_go;
	bool jumps_out; /* it may return by way of another function */
	uint64_t calls;
};

/* Any site may also be where a call returns to. */
enum site_role {
	SITE_ENTRY = 1 << 0,
	SITE_RETURN = 1 << 1,
	SITE_LOOP = 1 << 2, /* a jump back to the entry, which is no new call */
};

struct probe_site {
	struct probed_file *file;
	uint64_t offset;
	unsigned roles;
	struct timed_function *function;
};

/* All zeroes is an empty one. */
struct probe_plan {
	struct probed_files files;
	VEC(struct timed_function *) functions;
	VEC(struct probe_site) sites;

	/* Private. */
	struct strmap site_index; /* by file and offset */
	struct disassembler *disassembler;
	struct buf text;
};

/* Adds the functions that @request, SYMBOL or SYMBOL@FILE, names in `files`, and their sites. */
struct error *probe_plan_add(struct probe_plan *p, const char *request);

/* Is there a site at @offset in the file that processes know as @path? */
bool probe_plan_has_site(const struct probe_plan *p, struct str path, uint64_t offset);

void probe_plan_release(struct probe_plan *p);
