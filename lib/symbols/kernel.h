/*
 * Symbols for the kernel and its modules: from a vmlinux or .ko with the right
 * build ID, or else from a kallsyms that provably describes the recorded kernel.
 */
#pragma once

#include "symbols/module.h"
#include "symbols/recorded-host.h"

struct kallsyms_copy {
	struct str text; /* empty if there is none */
	bool mapped;	 /* else it is from malloc() */
	bool in_place;	 /* its addresses are those of the recording */
};

struct kernel {
	/* The caller sets these, and zeroes the rest. */
	const struct locator *locator;
	const struct recorded_host *host;

	struct mapping core; /* its image is NULL until the run has mapped the kernel */
	bool searched, refused;
	struct kallsyms_copy kallsyms;	  /* for this run, once `searched` */
	VEC(struct kallsyms_copy) copies; /* all, since modules borrow from them */
};

/* MODULE_KERNEL, MODULE_KERNEL_MODULE, or MODULE_FILE for what is mapped like any file. */
enum module_kind kernel_kind_of(const struct image *image);

/* As lsmod gives it, but for dashes, from either "[name]" or the path of its file. */
struct str kernel_module_name(const struct image *image);

/* Where @addr is in the kernel or module that @map holds; the same in every boot. */
uint64_t kernel_offset(const struct mapping *map, uint64_t addr);

/* Forgets the run's kernel. What was found is kept if this is the @same_boot again. */
void kernel_start_run(struct kernel *k, bool same_boot);

/* Finds the symbols for @m, which is what @map holds, and sets its `base` or its `trouble`. */
struct error *kernel_load(struct kernel *k, const struct mapping *map, struct module *m);

void kernel_release(struct kernel *k);

/* What to tell the user when the kernel has kept its addresses from the capture. */
extern const char kernel_hidden_message[];
