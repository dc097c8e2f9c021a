/* One piece of generated code, as a `jit` record describes it, and its locations. */
#pragma once

#include "stream/record.h"
#include "symbols/addr-location.h"

/* What all pieces share. Set `modules`, and zero the rest. */
struct jit_codes {
	module_list *modules;
	struct strmap dsos;	 /* to their modules */
	struct strmap texts;	 /* names and files */
	struct strmap owners;	 /* from a module's name for a function to the one that has it */
	struct strmap locations; /* by all that they say */
	struct buf text;
};

struct jit_code;

/* *@out is in @arena, or NULL if the record has no name. */
struct error *jit_code_new(struct jit_codes *all, const struct record *jit, struct arena *arena,
			   struct jit_code **out);

/* Is it a function of a runtime that we follow? Such bytecode may lie within a file's mapping. */
bool jit_code_has_module(const struct jit_code *code);

bool jit_code_is_named_alike(const struct jit_code *a, const struct jit_code *b);

/* The location lasts as long as @all. */
struct error *jit_code_locate(struct jit_codes *all, const struct jit_code *code, uint64_t addr,
			      struct addr_location **out);

/* In a new run, a name may go to another function. */
void jit_codes_start_run(struct jit_codes *all);

void jit_codes_release(struct jit_codes *all);
