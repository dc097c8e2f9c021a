/* Tells the formats apart, and gets each the kind of access that it needs. */
#include "import/import.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/map.h"
#include "import/bundle/bundle.h"
#include "import/perf/file.h"
#include "import/sizes.h"

static bool is_standard_input(const char *path)
{
	return !strcmp(path, "-");
}

/* Maps the input if it is a regular file that we are at the start of; else leaves @bytes empty. */
static struct error *try_map(const char *path, struct str *bytes)
{
	struct stat st;

	if (!is_standard_input(path))
		return !stat(path, &st) && S_ISREG(st.st_mode) ? file_map(path, bytes) : NULL;
	if (fstat(STDIN_FILENO, &st) || !S_ISREG(st.st_mode) || lseek(STDIN_FILENO, 0, SEEK_CUR))
		return NULL;
	return fd_map(STDIN_FILENO, "standard input", bytes);
}

/* A cut shows later, and more exactly, as data that is missing. */
static struct error *copy_to_fd(struct input *in, int fd)
{
	for (struct str window;; input_consume(in, window.len)) {
		struct error *err = input_peek(in, 1, &window);

		if (error_is_cut(err)) {
			error_free(err);
			return NULL;
		}
		if (err || !window.len)
			return err;
		TRY(error_remedy(fd_write_all(fd, "the scratch copy of the input", window),
				 "set TMPDIR to a place with more room"));
	}
}

/* The names and build IDs of a file come after its records, so it cannot be read as it arrives. */
static struct error *import_spooled(struct input *in, const struct diag *diag, struct sink sink)
{
	struct perf_file file = { .name = input_name(in), .mapped = true };
	struct error *err;
	int fd;

	TRY(file_scratch(&fd));
	err = copy_to_fd(in, fd);
	if (!err)
		err = fd_map(fd, file.name, &file.bytes);
	close(fd);
	if (!err)
		err = perf_import_file(&file, diag, sink);
	file_unmap(&file.bytes);
	return err;
}

static bool may_be_json(struct str start)
{
	start = str_trim(start);
	return !start.len || start.ptr[0] == '{';
}

static struct error *import_json(struct input *in, const char *path, const struct diag *diag,
				 struct sink sink)
{
	struct bundle_source source = { .name = input_name(in) };

	if (!is_standard_input(path))
		source.dir = str_span(path, str_basename(str_from(path)).ptr);
	TRY(input_slurp(in, BUNDLE_MAX, &source.json));
	return bundle_import(&source, diag, sink);
}

static struct error *import_input(struct input *in, const char *path, const struct diag *diag,
				  struct sink sink)
{
	const char *name = input_name(in);
	struct str start;

	TRY(input_peek(in, PERF_PIPE_HEADER, &start));
	switch (perf_kind_of(start)) {
	case PERF_PIPE:
		return perf_import_pipe(in, diag, sink);
	case PERF_FILE:
		return import_spooled(in, diag, sink);
	case PERF_BIG_ENDIAN:
		return error_new("%s: a perf.data from a big-endian machine, which cannot be "
				 "imported; read it with perf script",
				 name);
	default:
		break;
	}
	if (!start.len)
		return error_new("%s: empty; nothing was recorded", name);
	if (may_be_json(start))
		return import_json(in, path, diag, sink);
	return error_new("%s: neither a perf.data nor an LLDB trace bundle; "
			 "a perfpipe stream needs no importing",
			 name);
}

static struct error *import_path(const char *path, const struct import_options *opts,
				 struct sink sink)
{
	struct perf_file file = { .mapped = true, .in_place = !is_standard_input(path) };
	struct input *in = NULL;
	struct error *err;
	enum perf_kind kind;

	TRY(try_map(path, &file.bytes));
	kind = perf_kind_of(file.bytes);
	if (kind == PERF_FILE || kind == PERF_PIPE) {
		file.name = file.in_place ? path : "standard input";
		err = perf_import_file(&file, opts->diag, sink);
	} else if (!(err = input_open(path, &in))) {
		input_on_pause(in, opts->pause);
		err = import_input(in, path, opts->diag, sink);
	}
	input_free(in);
	file_unmap(&file.bytes);
	return err;
}

static struct error *import_dir(const char *dir, const struct import_options *opts,
				struct sink sink)
{
	static const char *const mains[] = { "data", "trace.json" };

	for (size_t i = 0; i < ARRAY_SIZE(mains); i++) {
		char *path = str_printf("%s/%s", dir, mains[i]);
		bool found = path && !access(path, F_OK);
		struct error *err =
			found ? dir_confine(dir, path) ?: import_path(path, opts, sink) : NULL;

		if (!path)
			return error_nomem();
		free(path);
		if (found)
			return err;
	}
	return error_new("%s: a directory with neither perf's 'data' nor LLDB's 'trace.json'; "
			 "name the file",
			 dir);
}

struct error *import_file(const char *path, const struct import_options *opts, struct sink sink)
{
	if (!is_standard_input(path) && dir_exists(path))
		return import_dir(path, opts, sink);
	return import_path(path, opts, sink);
}
