#include "import/perf/file.h"

#include <errno.h>
#include <inttypes.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/map.h"
#include "import/perf/format.h"
#include "import/perf/walk.h"

enum { MAGIC_SIZE = 8, SECTION_SIZE = 16, HEADER_SIZE = 104, HEADER_SIZE_MAX = UINT16_MAX };

struct file_section {
	uint64_t offset, size;
};

struct header {
	uint64_t attr_size; /* of an entry: the attr, then the section of its IDs */
	struct file_section attrs, data;
	uint64_t features[FEATURE_BITS / 64];
};

struct file_reader {
	const struct perf_file *file;
	struct recording recording;
	VEC(struct str) siblings; /* mapped until the end */
};

enum perf_kind perf_kind_of(struct str start)
{
	struct cursor c = cursor_on(start.ptr, start.len);
	struct str magic = cursor_bytes(&c, MAGIC_SIZE);
	uint64_t size = cursor_u64(&c);

	/* The first magic is text, and the same in either byte order. The second is a number. */
	if (str_is(magic, "2ELIFREP") || (str_is(magic, "PERFFILE") && size > HEADER_SIZE_MAX))
		return PERF_BIG_ENDIAN;
	if (!str_is(magic, "PERFILE2") && !str_is(magic, "PERFFILE"))
		return PERF_NOT;
	return size == PERF_PIPE_HEADER ? PERF_PIPE : PERF_FILE;
}

static struct file_section take_section(struct cursor *c)
{
	struct file_section section = { .offset = cursor_u64(c) };

	section.size = cursor_u64(c);
	return section;
}

/* Marked as overrun if the section is not all there. */
static struct cursor open_section(const struct perf_file *file, struct file_section section)
{
	struct cursor c = cursor_on(file->bytes.ptr, file->bytes.len);

	if (section.size)
		cursor_skip(&c, section.offset);
	return cursor_split(&c, section.size);
}

static struct error *unreadable(const char *part)
{
	return error_new("cut short or damaged in its %s, so nothing can be recovered", part);
}

static struct error *read_header(struct str bytes, struct header *h)
{
	struct cursor c = cursor_on(bytes.ptr, bytes.len);
	uint64_t size;

	cursor_skip(&c, MAGIC_SIZE);
	size = cursor_u64(&c);
	h->attr_size = cursor_u64(&c);
	h->attrs = take_section(&c);
	h->data = take_section(&c);
	take_section(&c); /* names of tracepoints, long unused */
	for (size_t i = 0; i < ARRAY_SIZE(h->features); i++)
		h->features[i] = size >= HEADER_SIZE ? cursor_u64(&c) : 0;
	if (c.overrun || size > HEADER_SIZE_MAX ||
	    h->attr_size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE)
		return unreadable("header");
	return NULL;
}

static struct error *read_attrs(struct file_reader *f, const struct header *h)
{
	struct cursor c = open_section(f->file, h->attrs);

	do {
		struct str attr = cursor_bytes(&c, h->attr_size - SECTION_SIZE);
		struct cursor ids = open_section(f->file, take_section(&c));

		if (c.overrun || ids.overrun)
			return unreadable("list of events");
		TRY(attrs_add(&f->recording.attrs, attr, str_span(ids.pos, ids.end)));
	} while (cursor_left(&c));
	return NULL;
}

static bool has_feature(const struct header *h, unsigned feature)
{
	return h->features[feature / 64] >> feature % 64 & 1;
}

/* A table of sections follows the data, one for each feature that the header lists. */
static struct error *read_features(struct file_reader *f, const struct header *h)
{
	struct cursor table = cursor_on(f->file->bytes.ptr, f->file->bytes.len);

	cursor_skip(&table, h->data.offset + h->data.size);
	for (unsigned feature = 1; feature < FEATURE_BITS; feature++) {
		struct cursor c;

		if (!has_feature(h, feature))
			continue;
		c = open_section(f->file, take_section(&table));
		TRY(recording_read_feature(&f->recording, feature, &c));
		if (table.overrun || c.overrun)
			recording_flaw(&f->recording,
				       "cut short or damaged after its data, in feature %u, "
				       "so names and build IDs may be missing",
				       feature);
	}
	return NULL;
}

/* perf writes the size of the data, and all that follows it, only when it ends in good order. */
static struct error *find_data(struct file_reader *f, const struct header *h, struct str *data)
{
	struct str bytes = f->file->bytes;

	*data = str_skip(bytes, MIN(h->data.offset, bytes.len));
	if (!h->data.size) {
		recording_flaw(&f->recording,
			       "unfinished: perf was killed, failed, or is still recording");
		return NULL;
	}
	if (h->data.size > data->len) {
		recording_flaw(&f->recording, "cut short after %zu of %" PRIu64 " bytes of data",
			       data->len, (uint64_t)h->data.size);
		return NULL;
	}
	data->len = h->data.size;
	return read_features(f, h);
}

static struct error *map_sibling(struct file_reader *f, struct str *bytes)
{
	const char *name = f->file->name;
	char *path = str_printf("%s.%zu", name, f->siblings.len);
	char *dir = str_printf("%.*s.", STR_ARG(str_span(name, str_basename(str_from(name)).ptr)));
	struct error *err = path && dir && vec_reserve(&f->siblings, 1) ? dir_confine(dir, path) :
									  error_nomem();

	if (!err)
		err = file_map(path, bytes);
	free(dir);
	free(path);
	if (!err)
		f->siblings.items[f->siblings.len++] = *bytes;
	return err;
}

/* With --threads, the file "data" has the header, and each thread wrote a "data.N". */
static struct error *walk_siblings(struct file_reader *f)
{
	struct walk_source source = { .mapped = true };
	struct error *err;

	if (!f->file->in_place)
		return error_new("%s: the records of this file are in others beside it; "
				 "give the name of their directory",
				 f->file->name);
	while (!(err = map_sibling(f, &source.file))) {
		source.data = source.file;
		if (source.data.len)
			TRY(perf_walk_file(&f->recording, &source));
	}
	if (err->errnum != ENOENT || !f->siblings.len)
		return err;
	error_free(err);
	return NULL;
}

static struct error *read_file(struct file_reader *f)
{
	const struct perf_file *file = f->file;
	struct walk_source source = { .file = file->bytes, .mapped = file->mapped, .alone = true };
	struct header h;

	if (perf_kind_of(file->bytes) == PERF_PIPE) {
		f->recording.piped = true;
		source.data = str_skip(file->bytes, PERF_PIPE_HEADER);
		return perf_walk_file(&f->recording, &source);
	}
	TRY(error_at(read_header(file->bytes, &h), "%s", file->name));
	TRY(error_at(read_attrs(f, &h), "%s", file->name));
	TRY(find_data(f, &h, &source.data));
	source.alone = !has_feature(&h, FEATURE_DIR_FORMAT);
	TRY(perf_walk_file(&f->recording, &source));
	return source.alone ? NULL : walk_siblings(f);
}

struct error *perf_import_file(const struct perf_file *file, const struct diag *diag,
			       struct sink sink)
{
	struct file_reader f = { .file = file };
	struct error *err = recording_init(&f.recording, file->name, diag, sink);

	if (!err)
		err = read_file(&f);
	if (!err)
		err = recording_finish(&f.recording);
	recording_release(&f.recording);
	vec_for_each(sibling, &f.siblings)
		file_unmap(sibling);
	vec_release(&f.siblings);
	return err;
}

struct error *perf_import_pipe(struct input *in, const struct diag *diag, struct sink sink)
{
	struct recording r;
	struct error *err = recording_init(&r, input_name(in), diag, sink);

	r.piped = true;
	input_consume(in, PERF_PIPE_HEADER);
	if (!err)
		err = perf_walk_pipe(&r, in);
	if (!err)
		err = recording_finish(&r);
	recording_release(&r);
	return err;
}
