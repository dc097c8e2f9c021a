#include "table/format.h"

#include "base/str.h"

const char *const format_names[] = {
	[FORMAT_TEXT] = "text",		[FORMAT_TSV] = "tsv",	  [FORMAT_JSON] = "json",
	[FORMAT_MARKDOWN] = "markdown", [FORMAT_SVG] = "svg",	  [FORMAT_FOLDED] = "folded",
	[FORMAT_PPROF] = "pprof",	[FORMAT_TRACE] = "trace", [FORMAT_UNSET] = NULL,
};

static bool drop_suffix(struct str *name, const char *suffix)
{
	size_t len = strlen(suffix);

	if (name->len < len || !str_is_nocase(str_skip(*name, name->len - len), suffix))
		return false;
	name->len -= len;
	return true;
}

enum format format_by_suffix(const char *path)
{
	static const struct {
		const char *suffix;
		enum format format;
	} known[] = {
		{ ".trace.json", FORMAT_TRACE }, { ".trace", FORMAT_TRACE },
		{ ".tsv", FORMAT_TSV },		 { ".json", FORMAT_JSON },
		{ ".md", FORMAT_MARKDOWN },	 { ".markdown", FORMAT_MARKDOWN },
		{ ".svg", FORMAT_SVG },		 { ".folded", FORMAT_FOLDED },
		{ ".pprof", FORMAT_PPROF },	 { ".pb", FORMAT_PPROF },
	};
	struct str name = str_from(path);

	if (!drop_suffix(&name, ".gz"))
		drop_suffix(&name, ".zst");
	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (drop_suffix(&name, known[i].suffix))
			return known[i].format;
	return FORMAT_TEXT;
}
