#include "presult/report-output.h"

void destination_settle(struct destination *d, const struct usage *usage)
{
	if (!d->format)
		d->format = report_format_by_suffix(d->path);
	if (!d->format)
		tool_misuse(usage, "%s: no format has that suffix; use another, or give -f",
			    d->path);
	d->tree |= d->reverse;
	if (d->tree && (!d->format->is_sheet || d->format->draws_tree))
		tool_misuse(usage, "--tree and --reverse do not go with %s", d->format->name);
}

struct error *destination_open(struct destination *d, char **sources)
{
	tool_await_input(sources);
	TRY(output_open(d->path, OUTPUT_SHARED, &d->out));
	if (d->format->is_binary && output_is_terminal(d->out))
		return error_new("%s is binary, and not for a terminal; use -o FILE",
				 d->format->name);
	return NULL;
}

const struct diag *destination_diag(const struct destination *d)
{
	return d->quiet ? NULL : tool_diag();
}

struct error *destination_close(struct destination *d, struct error *err)
{
	if (!d->out)
		return err;
	err = output_finish(d->out, err);
	output_free(d->out);
	return err;
}
