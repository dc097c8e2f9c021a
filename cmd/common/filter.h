/*
 * The frame of a tool that reads a stream and writes one:
 *
 *	err = filter_open(&f, &opts, paths);
 *	if (!err)
 *		err = stage_new(writer_sink(f.writer), &stage);
 *	if (!err)
 *		err = filter_pump(&f, stage_sink(stage));
 *	if (!err)
 *		err = stage_finish(stage);
 *	return tool_status(filter_close(&f, err));
 *
 * A tool that prints a table instead appends it to writer_output().
 */
#pragma once

#include "common/tool.h"
#include "stream/reader.h"
#include "stream/writer.h"

struct filter_options {
	const char *output;
	enum encoding encoding;
};

struct error *option_encoding(const struct option_spec *spec, const char *text);

/* The options of every tool that writes a stream. */
/* clang-format off */
#define FILTER_OPTIONS(opts) \
	OPT_STRING('o', "output", "FILE", &(opts)->output, "write to FILE; .gz and .zst compress"), \
	OPT_CALL('b', "binary", NULL, option_encoding, opts, "write the binary encoding"), \
	OPT_CALL(0, "text", NULL, option_encoding, opts, "write text, whatever reads it")
/* clang-format on */

/* For a stream made from @paths. What comes from a pipe cannot be had again. */
enum output_kind output_kind_for(char **paths);

struct filter {
	struct reader *reader;
	struct writer *writer;
	struct error *cut; /* the input was cut; filter_close() reports it */
};

/* Call filter_close() whatever the outcome. */
struct error *filter_open(struct filter *f, const struct filter_options *opts, char **paths);

/* The same without the reader, for a tool that reads @paths in its own way. */
struct error *filter_open_output(struct filter *f, const struct filter_options *opts, char **paths);

/* Gives all the input to @stage. A cut is no error yet: the stage should finish as usual. */
struct error *filter_pump(struct filter *f, struct sink stage);

/* Writes what has been passed on, releases all, and returns the gravest error, @err included. */
struct error *filter_close(struct filter *f, struct error *err);
