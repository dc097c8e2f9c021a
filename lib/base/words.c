#include "base/words.h"

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_"

static bool escapes_next(struct str at, char quote)
{
	if (at.ptr[0] != '\\' || at.len < 2 || quote == '\'')
		return false;
	return !quote || char_in(at.ptr[1], "\"\\$`");
}

bool word_unquote(struct str *rest, struct buf *word)
{
	char quote = 0;

	for (; rest->len; *rest = str_skip(*rest, 1)) {
		char c = rest->ptr[0];

		if (escapes_next(*rest, quote)) {
			*rest = str_skip(*rest, 1);
			buf_putc(word, rest->ptr[0]);
		} else if (quote && c == quote) {
			quote = 0;
		} else if (!quote && char_in(c, "'\"")) {
			quote = c;
		} else if (!quote && char_in(c, WORD_BLANKS)) {
			break;
		} else {
			buf_putc(word, c);
		}
	}
	return !quote;
}

static struct error *take_word(const char **text, struct arena *arena, strvec *words)
{
	struct str rest = str_from(*text);
	struct buf word = { 0 };
	bool closed = word_unquote(&rest, &word);
	const char *copy = word.failed ? NULL : arena_str(arena, buf_str(&word)).ptr;

	buf_release(&word);
	*text = rest.ptr;
	if (!closed)
		return error_new("a quote is not closed");
	return copy && vec_push(words, copy) ? NULL : error_nomem();
}

struct error *words_split(const char *text, struct arena *arena, strvec *words)
{
	while (*(text += strspn(text, WORD_BLANKS)))
		TRY(take_word(&text, arena, words));
	if (!words->len)
		return error_new("the command is empty");
	return vec_push(words, NULL) ? NULL : error_nomem();
}

void word_quote(struct buf *out, struct str word)
{
	bool plain = word.len;

	for (size_t i = 0; plain && i < word.len; i++)
		plain = char_in(word.ptr[i], PLAIN);
	if (plain) {
		buf_put_str(out, word);
		return;
	}
	buf_putc(out, '\'');
	for (size_t i = 0; i < word.len; i++)
		if (word.ptr[i] == '\'')
			buf_puts(out, "'\\''");
		else
			buf_putc(out, word.ptr[i]);
	buf_putc(out, '\'');
}

void words_join(const char *const *words, struct buf *out)
{
	for (; *words; words++) {
		word_quote(out, str_from(*words));
		if (words[1])
			buf_putc(out, ' ');
	}
}
