/* What is built in the place of this folder where there is no libipt, as on arm64. */
#include "pt/decoder.h"

struct trace_decoder {
	struct sink next;
};

struct trace_decoder *trace_decoder_new(const struct decode_options *opts UNUSED, struct sink next)
{
	struct trace_decoder *d = malloc(sizeof(*d));

	if (d)
		d->next = next;
	return d;
}

static struct error *refuse_traces(void *ctx, struct record *rec)
{
	const struct trace_decoder *d = ctx;

	if (rec->type == REC_AUXINFO)
		return error_new(
			"this build cannot decode Intel PT, as it was made without libipt; "
			"decode the stream on an x86 machine");
	return sink_put(d->next, rec);
}

struct sink trace_decoder_sink(struct trace_decoder *d)
{
	return (struct sink){ refuse_traces, d };
}

struct error *trace_decoder_finish(struct trace_decoder *d UNUSED)
{
	return NULL;
}

void trace_decoder_free(struct trace_decoder *d)
{
	free(d);
}
