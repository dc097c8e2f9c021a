#include "capture/capture-output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

bool capture_output_is_stdout(const char *path)
{
	struct stat file, out;

	if (!path)
		return !isatty(STDOUT_FILENO);
	return !strcmp(path, "-") ||
	       (!stat(path, &file) && !S_ISCHR(file.st_mode) && !fstat(STDOUT_FILENO, &out) &&
		file.st_dev == out.st_dev && file.st_ino == out.st_ino);
}

/* Making the file is what claims its name, also against a capture in another terminal. */
static struct error *claim_name(char **out)
{
	for (unsigned number = 1;; number++) {
		char *path =
			number > 1 ? str_printf("capture-%u.pp", number) : strdup("capture.pp");
		int fd = path ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;
		int errnum = errno;

		if (fd >= 0) {
			close(fd);
			*out = path;
			return NULL;
		}
		free(path);
		if (errnum != EEXIST)
			return error_remedy(error_os(errnum, "cannot keep the capture here"),
					    "name a file with -o, or pipe it on");
	}
}

struct error *capture_output_open(struct capture_output *o, const char *path,
				  enum encoding encoding, enum output_kind kind)
{
	struct output *out;

	if (!path && !capture_output_is_stdout(path)) {
		TRY(claim_name(&o->chosen_path));
		path = o->chosen_path;
	}
	TRY(output_open(path, kind, &out));
	o->is_file = !capture_output_is_stdout(path) && output_is_file(out);
	o->has_contents = o->is_file && (output_would_replace(out) || o->chosen_path);
	return writer_on(out, encoding, &o->writer);
}

static void tell_next_step(const char *path, const struct capture_options *opts,
			   const struct diag *diag)
{
	const char *last = opts->base ? "presult regression" : "presult report";
	const char *first = opts->pt				 ? "pdecode" :
			    opts->switches && !opts->latency.len ? "pctxsw --wall" :
								   NULL;

	diag_say(diag, "the capture is in %s; to see it, type", path);
	if (first)
		diag_say(diag, "    %s %s | pbuildid | %s", first, path, last);
	else if (opts->count_only || opts->simulate)
		diag_say(diag, "    %s %s", last, path);
	else
		diag_say(diag, "    pbuildid %s | %s", path, last);
}

void capture_output_close(struct capture_output *o, const struct capture_options *opts,
			  const struct diag *diag)
{
	bool empty = !o->writer || output_is_empty(writer_output(o->writer));

	writer_free(o->writer);
	if (o->chosen_path && empty)
		unlink(o->chosen_path);
	else if (o->chosen_path)
		tell_next_step(o->chosen_path, opts, diag);
	free(o->chosen_path);
}
