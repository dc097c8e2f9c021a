/* Which Java methods a place in compiled code is in, inlined ones too. */
#pragma once

#include "capture/runtime/hotspot-blobs.h"

enum { SCOPES_MAX = 64 };

/* Addresses in bytecode, the innermost first. */
struct java_scopes {
	size_t len;
	uint64_t places[SCOPES_MAX];
};

/*
 * For the instruction that ends at @pc. The compiler describes each call, and only under
 * -XX:+DebugNonSafepoints all else; unless @all_described, anything else has no scopes.
 */
struct error *hotspot_scopes(struct hotspot_blobs *b, struct code_blob *blob, uint64_t pc,
			     bool all_described, const struct record *sample,
			     struct java_scopes *out);
