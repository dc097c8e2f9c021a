#include "abi/v8-name.h"

#include <inttypes.h>

#include "base/number.h"

static bool eat_any(struct str *text, const char *const *prefixes)
{
	while (*prefixes && !str_eat(text, *prefixes))
		prefixes++;
	return *prefixes;
}

/* Removes ":NUMBER" from the end of @text. */
static bool take_number(struct str *text, uint64_t *number)
{
	const char *colon = memrchr(text->ptr, ':', text->len);

	if (!colon || !parse_u64(str_span(colon + 1, text->ptr + text->len), number))
		return false;
	*text = str_span(text->ptr, colon);
	return true;
}

/* Both the function and its file may have spaces in their names. */
static const char *find_divide(struct str text)
{
	const char *path = memmem(text.ptr, text.len, " /", 2);

	return path ? path : memrchr(text.ptr, ' ', text.len);
}

/* The end of @file by which it is imported, which is the same in any checkout. */
static struct str module_of(struct str file)
{
	struct str module = str_starts(file, "node:") ? file : str_basename(file);

	for (struct str rest = file; rest.len; rest = str_skip(rest, 1))
		if (str_starts(rest, "/node_modules/"))
			module = str_skip(rest, strlen("/node_modules/"));
	return module;
}

bool v8_name_apply(struct record *rec, struct buf *scratch)
{
	static const char *const kinds[] = {
		"JS:", "Eval:", "Script:", "LazyCompile:", "Function:", "InterpretedFunction:", NULL
	};
	static const char *const tiers[] = { "~", "^", "+", "*", "o+", "o*", NULL };
	struct str text = record_str(rec, F_NAME), name, file;
	const char *divide;
	uint64_t line = 0;

	if (!eat_any(&text, kinds))
		return false;
	if (eat_any(&text, tiers))
		str_eat(&text, "'");
	if (take_number(&text, &line))
		take_number(&text, &line); /* the first was the column */
	divide = find_divide(text);
	if (!divide || !line) {
		record_set_str(rec, F_NAME, text.len ? text : STR("<anonymous>"));
		return true;
	}
	name = str_span(text.ptr, divide);
	file = str_skip(text, name.len + 1);
	str_eat(&file, "file://");
	file = file.len ? file : STR("<eval>");
	if (!name.len) {
		buf_clear(scratch);
		buf_printf(scratch, "<anonymous> (%.*s:%" PRIu64 ")", STR_ARG(module_of(file)),
			   line);
		name = buf_str(scratch);
	}
	record_set_str(rec, F_NAME, name);
	record_set_str(rec, F_DSO, module_of(file));
	record_set_str(rec, F_FILE, file);
	record_set_u64(rec, F_LINE, line);
	return true;
}
