/* The public API, through its header alone. */
#include <perfpipe/stream.h>

#include "base/file.h"
#include "harness/unit.h"

static void write_example(const char *path, enum pp_encoding encoding)
{
	struct pp_record *rec;
	struct pp_writer *w;

	CHECK(!pp_writer_open(path, encoding, &w));
	CHECK(!pp_record_new("sample", &rec));
	CHECK(!pp_record_set(rec, "frames", "main;a\\x3bb"));
	CHECK(!pp_record_set(rec, "stack", "0x10;0x20"));
	CHECK(!pp_record_set(rec, "pid", "-1"));
	CHECK(!pp_record_set_u64(rec, "x.n", 1));
	CHECK(!pp_record_set_u64(rec, "x.n", 2));
	CHECK(!pp_record_set_u64(rec, "ip", 32));
	CHECK(!pp_record_set_text(rec, "sym", "a\tb"));
	CHECK(!pp_writer_put(w, rec));
	CHECK(!pp_writer_close(w));
	pp_record_free(rec);
}

TEST(records_are_written_in_the_usual_order)
{
	struct buf text = { 0 };

	write_example("out", PP_TEXT);
	CHECK_OK(file_read("out", MIB, &text));
	CHECK_STR(buf_str(&text), "pstream\tversion=1\nsample\tpid=-1\tip=0x20\tstack=0x10;0x20\t"
				  "sym=a\\tb\tframes=main;a\\x3bb\tx.n=2\n");
	buf_release(&text);
}

TEST(fields_are_read_by_key)
{
	struct pp_record *rec;
	struct pp_reader *r;
	const char *frame;
	size_t count;
	uint64_t u;
	int64_t i;

	write_example("out.zst", PP_BINARY);
	CHECK(!pp_reader_open("out.zst", &r));
	CHECK(!pp_reader_next(r, &rec) && !strcmp(pp_record_type(rec), "pstream"));
	CHECK(!pp_reader_next(r, &rec) && !strcmp(pp_record_type(rec), "sample"));

	CHECK(pp_record_i64(rec, "pid", &i) && i == -1 && !pp_record_u64(rec, "pid", &u));
	CHECK(pp_record_u64(rec, "x.n", &u) && u == 2 && !pp_record_u64(rec, "time", &u));
	CHECK_STR(str_from(pp_record_bytes(rec, "sym", NULL)), "a\tb");
	CHECK(!pp_record_bytes(rec, "dso", NULL) && !pp_record_bytes(rec, "ip", NULL));
	CHECK(pp_record_addresses(rec, "stack", &count)[1] == 0x20 && count == 2);
	frame = pp_record_item(rec, "frames", pp_record_item(rec, "frames", NULL));
	CHECK(!strcmp(frame, "a;b") && !pp_record_item(rec, "frames", frame));
	CHECK(!strcmp(pp_record_key(rec, 0), "pid") && !strcmp(pp_record_key(rec, 5), "x.n"));
	CHECK(!pp_record_key(rec, 6));

	CHECK(!pp_reader_next(r, &rec) && !rec);
	pp_reader_free(r);
}

TEST(errors_tell_a_cut_from_trouble)
{
	struct pp_record *rec;
	struct pp_reader *r;
	struct pp_error *err = pp_reader_open("absent", &r);

	CHECK(err && !pp_error_is_cut(err) && strstr(pp_error_message(err), "absent"));
	pp_error_free(err);

	CHECK_OK(file_replace("cut", STR("run\n"), 0600));
	CHECK(!pp_reader_open("cut", &r) && !pp_reader_next(r, &rec));
	err = pp_record_set(rec, "rep", "many");
	CHECK(err && !pp_record_key(rec, 0));
	pp_error_free(err);
	err = pp_reader_next(r, &rec);
	CHECK(pp_error_is_cut(err));
	pp_error_free(err);
	pp_reader_free(r);
}
