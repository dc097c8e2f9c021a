/* Command lines as one string, quoted as a shell would have them. Nothing is expanded. */
#pragma once

#include "base/arena.h"
#include "base/buf.h"
#include "base/vec.h"

#define WORD_BLANKS " \t\n\r"

/* Unlike strchr(), this finds no NUL. */
static inline bool char_in(char c, const char *set)
{
	return c && strchr(set, c);
}

/*
 * Removes the word that @rest starts with, and appends it to @word without its
 * quotes. False if a quote stays open; the word is then all of the rest.
 */
bool word_unquote(struct str *rest, struct buf *word);

/* Appends @word, in quotes if it needs them. */
void word_quote(struct buf *out, struct str word);

/* Appends the words of @text, then a NULL. They live in @arena. */
struct error *words_split(const char *text, struct arena *arena, strvec *words);

/* The reverse. What is to be recorded must go through base/credentials.h instead. */
void words_join(const char *const *words, struct buf *out);
