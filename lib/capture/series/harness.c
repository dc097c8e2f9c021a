#include "capture/series/harness.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/child.h"
#include "base/file.h"
#include "capture/walltime.h"
#include "stream/reader.h"

#define READER "presult"
#define OUTPUT_MAX GIB

/* Files are dated by the kernel's tick, which is at most this long. */
#define TICK (10 * NSEC_PER_MSEC)

enum { SHOWN_BYTES = 2000 };

struct gathering {
	struct harness *harness;
	struct reported_run *current;
	struct buf key;
};

static struct error *empty_output(struct harness *h)
{
	if (!h->has_output)
		TRY(file_scratch(&h->output));
	h->has_output = true;
	if (ftruncate(h->output, 0) || lseek(h->output, 0, SEEK_SET))
		return error_os(errno, "cannot empty a scratch file");
	return NULL;
}

struct error *harness_prepare(struct harness *h, const char *path, int *output)
{
	h->path = strcmp(path, "-") ? path : NULL;
	if (!h->path) {
		TRY(empty_output(h));
		*output = h->output;
	} else if (stat(path, &h->before)) {
		h->before = (struct stat){ 0 };
	} else if (clock_wall() - timespec_nanoseconds(h->before.st_ctim) < 2 * TICK) {
		usleep(TICK / NSEC_PER_USEC);
	}
	return NULL;
}

/* The file of the run before would pass for this one's. */
static struct error *check_written(const struct harness *h)
{
	struct stat now;

	if (stat(h->path, &now))
		return error_os(errno, "the command left no results in %s", h->path);
	if (S_ISREG(now.st_mode) && now.st_ino == h->before.st_ino &&
	    timespec_nanoseconds(now.st_ctim) == timespec_nanoseconds(h->before.st_ctim))
		return error_new("the command did not write %s", h->path);
	return NULL;
}

/* The one that was installed with us, if there is one. */
static const char *find_reader(char path[PATH_MAX])
{
	ssize_t len = readlink("/proc/self/exe", path, PATH_MAX - sizeof(READER));
	char *slash = len > 0 ? memrchr(path, '/', (size_t)len) : NULL;

	if (!slash)
		return READER;
	memcpy(slash + 1, READER, sizeof(READER));
	return access(path, X_OK) ? READER : path;
}

static struct error *convert(const char *source, struct str input, struct buf *stream)
{
	char path[PATH_MAX];
	const char *const argv[] = { find_reader(path), "cat", "--", source, NULL };
	struct child reader = {
		.argv = argv, .in = CHILD_PIPE, .out = CHILD_PIPE, .err = CHILD_PIPE
	};
	struct buf said = { 0 };
	struct error *err;
	int status;

	err = child_run(&reader, input, stream, &said, &status);
	if (!err && status)
		err = error_new("cannot read the command's results: %.*s",
				STR_ARG(str_trim(buf_str(&said))));
	buf_release(&said);
	return err;
}

static struct error *fetch_stream(const struct harness *h, struct buf *stream)
{
	struct buf printed = { 0 };
	struct error *err;

	if (h->path)
		return check_written(h) ?: convert(h->path, STR(""), stream);
	lseek(h->output, 0, SEEK_SET);
	err = fd_read_all(h->output, "the command's output", OUTPUT_MAX, &printed);
	if (!err && !printed.len)
		err = error_new("the command printed no results; name their file with --results");
	if (!err)
		err = convert("-", buf_str(&printed), stream);
	buf_release(&printed);
	return err;
}

static struct error *select_run(struct gathering *g, const struct record *run)
{
	struct str name = run ? record_str(run, F_NAME) : STR("");
	struct strmap *runs = &g->harness->runs;

	buf_clear(&g->key);
	buf_put_str(&g->key, name);
	for (size_t i = 0; name.len && i < run->nextras; i++)
		if (str_starts(run->extras[i].key, "config."))
			buf_printf(&g->key, " %.*s", STR_ARG(run->extras[i].value));
	TRY(buf_error(&g->key));
	g->current = strmap_value(runs, buf_str(&g->key), sizeof(*g->current));
	if (!g->current)
		return error_nomem();
	g->current->key = strmap_find(runs, buf_str(&g->key))->key;
	if (name.len && !g->current->run && !(g->current->run = record_dup(run)))
		return error_nomem();
	return NULL;
}

static bool tells_of_failure(const struct record *end)
{
	return record_i64(end, F_STATUS) || record_has(end, F_SIGNAL) || record_has(end, F_REASON);
}

static struct error *note_end(struct gathering *g, const struct record *end)
{
	struct reported_run *run = g->current;

	g->current = NULL;
	if (run->end && tells_of_failure(run->end))
		return NULL;
	free(run->end);
	run->end = record_dup(end);
	return run->end ? NULL : error_nomem();
}

static struct error *gather(void *ctx, struct record *rec)
{
	struct gathering *g = ctx;
	recordvec *list;

	if (rec->type == REC_PSTREAM)
		return NULL;
	if (rec->type == REC_RUN)
		return select_run(g, rec);
	if (!g->current)
		TRY(select_run(g, NULL));
	if (rec->type == REC_END)
		return note_end(g, rec);
	list = rec->type == REC_METRIC || rec->type == REC_COUNT ? &g->current->values :
								   &g->current->others;
	return vec_push(list, record_dup(rec)) && vec_last(list) ? NULL : error_nomem();
}

static int by_name_and_amount(const void *left, const void *right)
{
	const struct record *a = *(struct record *const *)left, *b = *(struct record *const *)right;

	return str_compare(reported_name(a), reported_name(b)) ?:
		       COMPARE(reported_amount(a), reported_amount(b));
}

static void keep_medians(recordvec *values)
{
	struct record **at = values->items;
	size_t kept = 0;

	vec_sort(values, by_name_and_amount);
	for (size_t first = 0, end = 0; first < values->len; first = end) {
		struct record *median;

		while (end < values->len &&
		       str_eq(reported_name(at[end]), reported_name(at[first])))
			end++;
		median = at[(first + end - 1) / 2];
		for (size_t i = first; i < end; i++)
			if (at[i] != median)
				free(at[i]);
		at[kept++] = median;
	}
	values->len = kept;
}

static void free_records(recordvec *records)
{
	vec_for_each(rec, records)
		free(*rec);
	vec_release(records);
}

static void forget_runs(struct harness *h)
{
	vec_for_each(entry, &h->runs.entries) {
		struct reported_run *run = (*entry)->ptr;

		if (!run)
			continue;
		free(run->run);
		free(run->end);
		free_records(&run->values);
		free_records(&run->others);
	}
	strmap_clear(&h->runs);
}

static struct error *parse_stream(struct harness *h, struct str stream)
{
	struct gathering g = { .harness = h };
	struct reader *reader;
	struct input *in;
	struct error *err;

	TRY(input_from_memory("the command's results", stream, &in));
	TRY(reader_on(in, NULL, &reader));
	reader_allow_empty(reader);
	err = reader_drain(reader, (struct sink){ gather, &g });
	reader_free(reader);
	buf_release(&g.key);
	return err;
}

struct error *harness_read(struct harness *h)
{
	struct buf stream = { 0 };
	struct error *err;
	bool found = false;

	forget_runs(h);
	err = fetch_stream(h, &stream) ?: parse_stream(h, buf_str(&stream));
	buf_release(&stream);
	TRY(err);
	vec_for_each(entry, &h->runs.entries) {
		struct reported_run *run = (*entry)->ptr;

		keep_medians(&run->values);
		found |= run->values.len || run->others.len;
	}
	return found ? NULL : error_new("the command reported no results");
}

void harness_show_output(const struct harness *h, const struct diag *diag)
{
	char tail[SHOWN_BYTES];
	off_t size = h->has_output ? lseek(h->output, 0, SEEK_END) : 0;
	ssize_t got =
		size > 0 ? pread(h->output, tail, sizeof(tail), MAX(size - SHOWN_BYTES, 0)) : 0;

	for (struct str rest = { tail, (size_t)MAX(got, 0) }, line; str_line(&rest, &line);)
		diag_say(diag, "| %.*s", STR_ARG(line));
}

void harness_release(struct harness *h)
{
	forget_runs(h);
	strmap_release(&h->runs);
	if (h->has_output)
		close(h->output);
}
