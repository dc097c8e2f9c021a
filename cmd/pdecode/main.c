#include "common/filter.h"

int main(int argc UNUSED, char **argv)
{
	struct filter_options io = { .chosen = true, .encoding = ENCODING_TEXT };
	const struct option_spec options[] = {
		FILTER_OPTIONS(&io),
		OPT_CALL(0, "json", NULL, option_encoding, &io, "write JSON Lines"),
		OPT_END,
	};
	const struct usage usage = {
		.command = "pdecode",
		.synopsis = "[OPTION]... [FILE]...",
		.summary = "Make a stream readable.",
		.options = options,
	};
	char **paths = tool_parse(&usage, argv + 1);
	struct filter f;
	struct error *err = filter_open(&f, &io, paths);

	if (!err)
		err = filter_pump(&f, writer_sink(f.writer));
	return tool_status(filter_close(&f, err));
}
