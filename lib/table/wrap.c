#include "table/wrap.h"

#include "base/utf8.h"

struct str take_line(struct str *text, size_t width)
{
	struct str line = utf8_prefix(*text, width);
	const char *space = memrchr(line.ptr, ' ', line.len);

	if (line.len < text->len && space)
		line = str_span(line.ptr, space + 1);
	*text = str_skip(*text, line.len);
	return line;
}
