/* What x86-64 code without CFI tells by itself. These are parts of `struct arch`. */
#pragma once

#include "unwind/rules.h"

bool x86_ends_in_call(struct str code);
enum inference x86_64_infer_rules(const struct bare_code *code, struct frame_rules *rules,
				  struct rule *saved);
size_t x86_64_function_size(struct str code);
