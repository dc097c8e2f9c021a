#include "result/source/source.h"

#include "stream/reader.h"

struct error *source_read(const char *spec, const struct source_options *opts, struct sink sink)
{
	struct reader *r;
	struct error *err;

	TRY(reader_open((const char *const[]){ spec, NULL }, opts->diag, &r));
	err = reader_drain(r, sink);
	reader_free(r);
	return err;
}
