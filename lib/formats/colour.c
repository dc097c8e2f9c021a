#include "formats/colour.h"

#define CSI "\033["

/* What follows the parameters of a sequence, and the letter that ends it. */
static struct str after_sequence(struct str rest)
{
	while (rest.len && rest.ptr[0] >= ' ' && rest.ptr[0] < '@')
		rest = str_skip(rest, 1);
	return rest.len && rest.ptr[0] >= '@' && rest.ptr[0] <= '~' ? str_skip(rest, 1) : rest;
}

struct error *strip_colour(struct buf *scratch, struct str *text)
{
	struct str rest = *text;
	const char *at;

	buf_clear(scratch);
	while ((at = memmem(rest.ptr, rest.len, CSI, strlen(CSI)))) {
		buf_put_str(scratch, str_span(rest.ptr, at));
		rest = after_sequence(str_span(at + strlen(CSI), rest.ptr + rest.len));
	}
	if (rest.ptr == text->ptr)
		return NULL;
	buf_put_str(scratch, rest);
	*text = buf_str(scratch);
	return buf_error(scratch);
}
