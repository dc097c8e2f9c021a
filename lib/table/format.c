#include "table/format.h"

const char *const format_names[] = {
	[FORMAT_TEXT] = "text",		[FORMAT_TSV] = "tsv",  [FORMAT_JSON] = "json",
	[FORMAT_MARKDOWN] = "markdown", [FORMAT_UNSET] = NULL,
};

static bool drop_suffix(struct str *name, struct str suffix)
{
	if (name->len < suffix.len ||
	    strncasecmp(name->ptr + name->len - suffix.len, suffix.ptr, suffix.len))
		return false;
	name->len -= suffix.len;
	return true;
}

bool has_suffix(const char *path, const char *suffixes)
{
	struct str name = str_from(path), rest = str_from(suffixes), suffix;

	if (!drop_suffix(&name, STR(".gz")))
		drop_suffix(&name, STR(".zst"));
	while (str_word(&rest, &suffix))
		if (drop_suffix(&name, suffix))
			return true;
	return false;
}

enum format format_by_suffix(const char *path)
{
	if (has_suffix(path, ".tsv"))
		return FORMAT_TSV;
	if (has_suffix(path, ".json"))
		return FORMAT_JSON;
	return has_suffix(path, ".md .markdown") ? FORMAT_MARKDOWN : FORMAT_TEXT;
}
