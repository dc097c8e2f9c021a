/* Linkers' names for C++ and Rust functions, as their programmers wrote them. */
#pragma once

#include "base/buf.h"

/* Appends @name without parameters or hashes. One that is not mangled stays as it is. */
void demangle(struct buf *out, struct str name);
