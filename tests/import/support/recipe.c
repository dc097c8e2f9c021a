#include "import/support/recipe.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "import/import.h"
#include "import/perf/file.h"

enum { HEADER_SIZE = 104, SECTION_SIZE = 16, ID_SIZE = 8 };

void recipe_init(struct recipe *r)
{
	r->attr = (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.size = PERF_ATTR_SIZE_VER7,
		.sample_type = RECIPE_FIELDS,
		.sample_id_all = 1,
	};
}

static void put_attr(const struct recipe *r, struct buf *out)
{
	size_t known = MIN(sizeof(r->attr), r->attr.size);

	buf_add(out, &r->attr, known);
	buf_repeat(out, '\0', r->attr.size - known);
}

static void put_features(const struct recipe *r, uint64_t mask, struct buf *out)
{
	size_t at = out->len + SECTION_SIZE * (size_t)__builtin_popcountll(mask);

	for (size_t i = 0; i < RECIPE_FEATURES; at += r->features[i++].len)
		if (r->features[i].len)
			WORDS(out, at, r->features[i].len);
	for (size_t i = 0; i < RECIPE_FEATURES; i++)
		buf_add(out, r->features[i].data, r->features[i].len);
}

void recipe_as_file(const struct recipe *r, struct buf *out)
{
	uint64_t attrs = HEADER_SIZE + ID_SIZE, entry = r->attr.size + SECTION_SIZE, mask = 0;

	for (size_t i = 0; i < RECIPE_FEATURES; i++)
		mask |= (uint64_t)(r->features[i].len > 0) << i;
	buf_clear(out);
	buf_puts(out, "PERFILE2");
	WORDS(out, HEADER_SIZE, entry, attrs, entry, attrs + entry, r->killed ? 0 : r->data.len);
	WORDS(out, 0, 0, mask, 0, 0, 0, 1);
	put_attr(r, out);
	WORDS(out, HEADER_SIZE, ID_SIZE);
	buf_add(out, r->data.data, r->data.len);
	if (!r->killed)
		put_features(r, mask, out);
}

void recipe_as_pipe(const struct recipe *r, struct buf *out)
{
	size_t start;

	buf_clear(out);
	buf_puts(out, "PERFILE2");
	WORDS(out, PERF_PIPE_HEADER);
	start = forge_begin(out, TOOL_ATTR, 0);
	put_attr(r, out);
	WORDS(out, 1);
	forge_end(out, start);
	for (size_t i = 0; i < RECIPE_FEATURES; i++) {
		if (!r->features[i].len)
			continue;
		start = forge_begin(out, TOOL_FEATURE, 0);
		WORDS(out, i);
		buf_add(out, r->features[i].data, r->features[i].len);
		forge_end(out, start);
	}
	buf_add(out, r->data.data, r->data.len);
}

void forge_sample(struct buf *b, uint64_t time, uint64_t ip)
{
	FORGE(b, PERF_RECORD_SAMPLE, 0, ip, PAIR(7, 7), time);
}

void forge_round(struct buf *b)
{
	forge_end(b, forge_begin(b, TOOL_FINISHED_ROUND, 0));
}

void forge_u32(struct buf *b, uint32_t value)
{
	buf_add(b, &value, sizeof(value));
}

void forge_string(struct buf *b, const char *text)
{
	forge_u32(b, (uint32_t)align_up(strlen(text) + 1, 8));
	forge_text(b, text);
}

struct error *import_mapped(struct str bytes, struct sink sink)
{
	const char *path = "perf.data";
	struct error *err;
	int fd;

	unlink(path);
	fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	err = fd_write_all(fd, path, bytes);
	close(fd);
	return err ? err : import_file(path, &(struct import_options){ 0 }, sink);
}

struct error *import_streamed(struct str bytes, struct sink sink)
{
	struct input *in;
	struct error *err;

	TRY(input_from_memory("pipe", bytes, &in));
	err = input_peek(in, PERF_PIPE_HEADER, &bytes);
	if (!err)
		err = perf_import_pipe(in, NULL, sink);
	input_free(in);
	return err;
}
