/* A layout, then a NUL and a value: no path that they make may leave the store. */
#include <limits.h>

#include "harness/fuzz.h"
#include "oeqa/document.h"

static void check_path(struct str path)
{
	struct str part;

	if (!str_ends(path, "/") || memchr(path.ptr, '\0', path.len))
		abort();
	for (path.len--; str_split(&path, '/', &part);)
		if (!part.len || part.ptr[0] == '.' || part.len > NAME_MAX)
			abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct str value = { size ? (const char *)data : "", size }, text;
	struct json setting = { .type = JSON_STRING, .key = STR("MACHINE") };
	struct json config = { .type = JSON_OBJECT,
			       .key = STR("configuration"),
			       .first = &setting };
	struct layout layout = { 0 };
	struct buf path = { 0 };
	struct record run;

	str_split(&value, '\0', &text);
	setting.text = value.ptr ? value : STR("");
	record_init(&run, REC_RUN);
	record_set_str(&run, F_NAME, setting.text);
	error_free(layout_parse(&layout, "input", text));

	oeqa_place(&layout, &(struct json){ .type = JSON_OBJECT, .first = &config }, &path);
	check_path(buf_str(&path));
	buf_clear(&path);
	layout_place_run(&layout, &run, 1, &path);
	check_path(buf_str(&path));

	buf_release(&path);
	layout_release(&layout);
	return 0;
}
