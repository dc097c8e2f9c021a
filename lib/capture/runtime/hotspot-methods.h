/* The Java methods of one JVM. Each gets a `jit` record for its bytecode when it is first met. */
#pragma once

#include "abi/jit-lines.h"
#include "base/idmap.h"
#include "capture/runtime/hotspot-layout.h"
#include "capture/runtime/runtime.h"

struct java_method {
	uint64_t bytecode, size; /* its record also covers the byte before, as its entry */
	char *name;		 /* NULL if the address is not that of a method */
	uint64_t identity, turn; /* the latter is when that was last checked */
};

/* Set the first two, and zero the rest. */
struct hotspot_methods {
	const struct hotspot_layout *layout;
	struct runtime_context *context;
	struct idmap known; /* by address */
	struct buf header, bytes, symbol, name, file;
	struct jit_lines lines;
};

/* Lends the method at @addr until the next call, or gives NULL. @addr may be any number. */
struct error *hotspot_method(struct hotspot_methods *m, uint64_t addr, const struct record *sample,
			     const struct java_method **out);

void hotspot_methods_release(struct hotspot_methods *m);

/* The address that stands for the bytecode at @index, or for the entry if there is none. */
static inline uint64_t java_method_place(const struct java_method *method, uint64_t index)
{
	return index < method->size ? method->bytecode + index : method->bytecode - 1;
}
