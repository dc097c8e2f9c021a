#include "source/identify.h"

#include <elf.h>

struct str plain_name(struct str name)
{
	if (str_ends(name, ".gz") || str_ends(name, ".zst"))
		name = str_span(name.ptr, memrchr(name.ptr, '.', name.len));
	return name;
}

static bool is_perf_data(struct input *in)
{
	return str_starts(input_buffered(in), "PERFILE2");
}

static bool is_core_dump(struct input *in)
{
	struct str start = input_buffered(in);

	return start.len > EI_NIDENT && str_starts(start, ELFMAG) &&
	       start.ptr[EI_NIDENT] == ET_CORE;
}

static struct error *refuse(const struct result_file *file, enum file_kind kind)
{
	struct str start = input_buffered(file->in);
	struct buf names = { 0 };
	struct error *err;

	if (kind == FILE_EMPTY)
		return error_new("%s: line 1: the file is empty; see why its writer stopped",
				 input_name(file->in));
	if (str_starts(start, "```") || str_starts(start, "//") || str_starts(start, "/*"))
		return error_new("%s: line 1: no format of results starts with a %s; remove it",
				 input_name(file->in),
				 *start.ptr == '/' ? "comment" : "Markdown fence");
	if (is_perf_data(file->in))
		return error_new("%s: this is perf.data; import it with pcapture -i",
				 input_name(file->in));
	result_formats_list(&names);
	err = error_new("%s: line 1: %s a format that presult reads: %s; see presult-tests(7)",
			input_name(file->in),
			kind == FILE_UNREADABLE ? "it looks like results, but is not in" :
						  "neither a stream nor results in",
			buf_cstr(&names));
	buf_release(&names);
	return err;
}

struct error *identify_file(struct result_file *file, struct str name)
{
	const struct result_format *promised = result_format_by_suffix(name = plain_name(name));
	bool is_named = !file->path, markup = str_ends(name, ".json") || str_ends(name, ".xml");
	bool table = str_ends(name, ".csv") || str_ends(name, ".tsv");
	enum file_kind kind;
	struct error *err = result_identify(file, &kind);

	file->has_secrets = kind == FILE_STREAM || is_perf_data(file->in) || is_core_dump(file->in);
	if (!err && kind == FILE_MARKUP && markup)
		file->format = promised;
	if (file->format || kind == FILE_STREAM ||
	    (!err && kind == FILE_EMPTY && is_named && !markup && !promised))
		return NULL;
	if (is_named || promised || (err && err->errnum) || str_ends(name, ".pstream") ||
	    (markup && kind != FILE_MARKUP)) {
		/* A cut would let the walk go on, and nothing of this file was delivered. */
		if (err && !is_named)
			err->kind = ERROR_TROUBLE;
		return err ? err : refuse(file, kind);
	}
	if (!err && table)
		err = error_new("%s: its first column is not called \"name\" or \"benchmark\"",
				input_name(file->in));
	diag_error(markup || table ? file->diag : NULL, error_remedy(err, "it is passed over"));
	input_dismiss(file->in);
	file->in = NULL;
	return NULL;
}
