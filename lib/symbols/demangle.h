/* Linkers' names for C++ and Rust functions, as their programmers wrote them. */
#pragma once

#include "base/buf.h"

/* Appends @name without parameters or hashes. One that is not mangled stays as it is. */
void demangle(struct buf *out, struct str name);

/* The same with the parameters, if the name has them. */
void demangle_signature(struct buf *out, struct str name);

/* LLVM makes local names unique with a hash, which differs from build to build. */
struct str without_llvm_hash(struct str name);

static inline bool is_mangled(struct str name)
{
	return str_starts(name, "_Z") || str_starts(name, "_R");
}

/* How every closure of a Rust function ends, once it is demangled. */
#define RUST_CLOSURE "{{closure}}"
