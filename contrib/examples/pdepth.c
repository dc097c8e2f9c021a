/*
 * An eighth filter: adds x.depth, the number of frames, to each sample.
 *
 *	cc -o pdepth pdepth.c $(pkg-config --cflags --libs perfpipe)
 *	pcapture -- ./app | pbuildid | ./pdepth | pdecode --fields x.depth,sym | sort -n
 */
#include <perfpipe/stream.h>
#include <stdio.h>
#include <string.h>

static struct pp_error *add_depth(struct pp_record *sample)
{
	const char *frame = NULL;
	uint64_t depth = 0;

	while ((frame = pp_record_item(sample, "frames", frame)))
		depth++;
	return pp_record_set_u64(sample, "x.depth", depth);
}

static struct pp_error *filter(struct pp_reader *in, struct pp_writer *out)
{
	struct pp_record *rec;
	struct pp_error *err;

	pp_writer_follow(out, in);
	while (!(err = pp_reader_next(in, &rec)) && rec) {
		if (!strcmp(pp_record_type(rec), "sample"))
			err = add_depth(rec);
		if (!err)
			err = pp_writer_put(out, rec);
		if (err)
			break;
	}
	return err;
}

static int report(struct pp_error *err)
{
	if (!err)
		return 0;
	fprintf(stderr, "pdepth: %s\n", pp_error_message(err));
	pp_error_free(err);
	return 2;
}

int main(int argc, char **argv)
{
	struct pp_reader *in = NULL;
	struct pp_writer *out = NULL;
	struct pp_error *err = pp_reader_open(argc > 1 ? argv[1] : NULL, &in);
	int status;

	if (!err)
		err = pp_writer_open(NULL, PP_TEXT, &out);
	if (!err)
		err = filter(in, out);
	status = report(err);
	status |= report(pp_writer_close(out));
	pp_reader_free(in);
	return status;
}
