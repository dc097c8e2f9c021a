/* The names that V8 gives its code, such as "JS:*parse /app/main.js:12:3". */
#pragma once

#include "stream/record.h"

/*
 * If the `name` of the `jit` record @rec is one, makes it that of the function, whichever
 * compiler made the code, adds `dso`, `file` and `line`, and returns true. @rec may then
 * borrow from @scratch.
 */
bool v8_name_apply(struct record *rec, struct buf *scratch);
