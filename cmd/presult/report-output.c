#include "presult/report-output.h"

#include "common/filter.h"

const struct report_format *destination_format(struct destination *d)
{
	if (!d->format)
		d->format = report_format_by_suffix(d->path);
	return d->format;
}

struct error *destination_open(struct destination *d, char **sources)
{
	tool_survive_interrupt(sources);
	TRY(output_open(d->path, OUTPUT_SHARED, &d->out));
	if (d->format->is_binary && output_is_terminal(d->out))
		return error_new("%s is binary, and not for a terminal; use -o FILE",
				 d->format->name);
	return refuse_overwrite(d->out, sources);
}

const struct diag *destination_diag(const struct destination *d)
{
	return d->quiet ? NULL : tool_diag();
}

struct error *destination_close(struct destination *d, struct error *err)
{
	struct output *out = d->out;

	if (out && (!err || (err->kind >= ERROR_CUT && !output_is_empty(out))))
		err = error_worst(err, output_close(out));
	output_free(out);
	return err;
}
