#include "capture/words.h"

#define BLANKS " \t\n\r"
#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_"

static bool escapes_next(const char *at, char quote)
{
	if (*at != '\\' || !at[1] || quote == '\'')
		return false;
	return !quote || strchr("\"\\$`", at[1]);
}

/* Copies the word at *@text to @out, and returns its end there. NULL if a quote stays open. */
static char *copy_word(const char **text, char *out)
{
	const char *at = *text;
	char quote = 0;

	for (; *at && (quote || !strchr(BLANKS, *at)); at++) {
		if (escapes_next(at, quote))
			*out++ = *++at;
		else if (*at == quote)
			quote = 0;
		else if (!quote && (*at == '\'' || *at == '"'))
			quote = *at;
		else
			*out++ = *at;
	}
	*text = at;
	return quote ? NULL : out;
}

struct error *words_split(const char *text, struct arena *arena, strvec *words)
{
	char *out = arena_alloc(arena, strlen(text) + 1);

	if (!out)
		return error_nomem();
	while (*(text += strspn(text, BLANKS))) {
		if (!vec_push(words, out))
			return error_nomem();
		out = copy_word(&text, out);
		if (!out)
			return error_new("a quote is not closed");
		*out++ = '\0';
	}
	if (!words->len)
		return error_new("the command is empty");
	return vec_push(words, NULL) ? NULL : error_nomem();
}

static void put_quoted(const char *word, struct buf *out)
{
	buf_putc(out, '\'');
	for (; *word; word++)
		if (*word == '\'')
			buf_puts(out, "'\\''");
		else
			buf_putc(out, *word);
	buf_putc(out, '\'');
}

void words_join(const char *const *words, struct buf *out)
{
	for (; *words; words++) {
		if (**words && !(*words)[strspn(*words, PLAIN)])
			buf_puts(out, *words);
		else
			put_quoted(*words, out);
		if (words[1])
			buf_putc(out, ' ');
	}
}
