#include "presult/report-output.h"

#include "common/filter.h"

enum format destination_format(struct destination *d)
{
	if (d->format == FORMAT_UNSET)
		d->format = format_by_suffix(d->path);
	return d->format;
}

struct error *destination_open(struct destination *d, char **sources)
{
	tool_survive_interrupt(sources);
	TRY(output_open(d->path, OUTPUT_SHARED, &d->out));
	if (d->format == FORMAT_PPROF && output_is_terminal(d->out))
		return error_new("pprof is binary, and not for a terminal; use -o FILE");
	return refuse_overwrite(d->out, sources);
}

void destination_sheet(const struct destination *d, struct sheet *sheet)
{
	sheet_open(sheet, output_buf(d->out), d->format, output_wants_colour(d->out));
}

const struct diag *destination_diag(const struct destination *d)
{
	return d->quiet ? NULL : tool_diag();
}

struct error *destination_close(struct destination *d, struct error *err)
{
	if (d->out && (!err || (err->kind >= ERROR_CUT && !output_is_empty(d->out))))
		err = error_worst(err, output_close(d->out));
	output_free(d->out);
	return err;
}
