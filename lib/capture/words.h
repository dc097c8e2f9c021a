/* Command lines as one string, quoted as a shell would have them. Nothing is expanded. */
#pragma once

#include "base/arena.h"
#include "base/buf.h"
#include "base/vec.h"

/* Appends the words of @text, then a NULL. They live in @arena. */
struct error *words_split(const char *text, struct arena *arena, strvec *words);

/* The reverse. */
void words_join(const char *const *words, struct buf *out);
