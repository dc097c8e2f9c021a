/* Result files: told apart, read, and written again as JUnit XML and as testresults.json. */
#include <expat.h>

#include "formats/table.h"
#include "harness/fuzz.h"
#include "oeqa/edit.h"
#include "report/junit.h"
#include "stream/text.h"

struct reading {
	struct measured results;
	struct buf text;
};

static struct error *take(void *ctx, struct record *rec)
{
	struct reading *r = ctx;

	if (rec->type == REC_TEST && !record_str(rec, F_OUTCOME).len)
		abort();
	buf_clear(&r->text);
	TRY(text_encode(&r->text, rec));
	return measured_put(&r->results, rec);
}

static struct error *ignore(void *ctx UNUSED, struct str name UNUSED, struct str text UNUSED)
{
	return NULL;
}

static void check_junit(struct reading *r)
{
	XML_Parser parser = XML_ParserCreate(NULL);

	buf_clear(&r->text);
	if (!parser || render_junit(&r->text, &r->results, NULL) ||
	    XML_Parse(parser, r->text.data, (int)r->text.len, XML_TRUE) != XML_STATUS_OK)
		abort();
	XML_ParserFree(parser);
}

static void check_json(struct str input, struct buf *text)
{
	struct arena arena = { 0 };
	const struct json *root;
	struct error *err = json_parse("input", input, &arena, &root);

	buf_clear(text);
	if (!err && (json_write(text, root) || json_parse("output", buf_str(text), &arena, &root)))
		abort();
	error_free(err);
	arena_release(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct str input = { (const char *)data, size };
	static const struct selection everything;
	struct reading r = { .results = { .selection = &everything,
					  .test_filter.keep_all = true } };
	struct result_file file = { .path = "a.b",
				    .sink = { take, &r },
				    .attach = { ignore, NULL } };
	enum file_kind kind;
	struct error *err = input_from_memory("input", input, &file.in);

	if (!err)
		err = result_identify(&file, &kind);
	if (!err && file.format)
		err = result_read(&file);
	error_free(err);
	check_junit(&r);
	check_json(input, &r.text);
	input_free(file.in);
	measured_release(&r.results);
	buf_release(&r.text);
	return 0;
}
