/* The text codec's ways round its general code, at every length at which they change. */
#include <inttypes.h>
#include <stdio.h>

#include "harness/unit.h"
#include "stream/text.h"

enum { NAME_MAX_LEN = 40 };

TEST(one_escape_is_found_at_any_place_of_any_name)
{
	static const char dots[] = "........................................";
	char name[NAME_MAX_LEN], want[3 * NAME_MAX_LEN];
	struct buf out = { 0 };
	struct record rec;

	for (int len = 1; len <= NAME_MAX_LEN; len++) {
		for (int at = 0; at < len; at++) {
			memcpy(name, dots, sizeof(name));
			name[at] = '\t';
			record_init(&rec, REC_MARK);
			record_set_str(&rec, F_NAME, (struct str){ name, (size_t)len });
			buf_clear(&out);
			CHECK_OK(text_encode(&out, &rec));
			snprintf(want, sizeof(want), "mark\tname=%.*s\\t%.*s\n", at, dots,
				 len - at - 1, dots);
			CHECK_STR(buf_str(&out), want);
		}
	}
	buf_release(&out);
}

static void check_number(uint64_t n)
{
	struct arena scratch = { 0 };
	struct buf out = { 0 };
	struct record rec;
	char line[128], want[128];
	int len = snprintf(want, sizeof(want), "insn\ttime=%" PRIu64 "\tip=0x%" PRIx64 "\n", n, n);

	memset(line, '7', sizeof(line)); /* what lies past the line must not count */
	memcpy(line, want, (size_t)len - 1);
	CHECK_OK(text_decode(line, (size_t)len - 1, &scratch, &rec));
	CHECK_EQ(record_u64(&rec, F_TIME), n);
	CHECK_EQ(record_u64(&rec, F_IP), n);
	CHECK_OK(text_encode(&out, &rec));
	CHECK_STR(buf_str(&out), want);
	buf_release(&out);
	arena_release(&scratch);
}

TEST(numbers_of_every_length_agree_with_printf)
{
	for (uint64_t power = 1; power <= UINT64_MAX / 10; power *= 10) {
		check_number(power - 1);
		check_number(10 * power);
	}
	for (int shift = 0; shift < 64; shift++)
		check_number(UINT64_MAX >> shift);
}

TEST(a_moment_or_a_layout_is_reused_only_if_it_is_the_same)
{
	static const char *const lines[] = {
		"insn\ttime=5\tcpu=0\tpid=7\ttid=7\tip=0x1",
		"call\ttime=5\tcpu=0\tpid=7\ttid=7",
		"call\ttime=5\tcpu=0\tpid=7\ttid=77",
		"call\ttime=5\tpid=7\ttid=77",
		"call\ttime=5\tpid=7",
		"call\ttime=5\tpid=7\ttid=0",
		"call\ttime=5\tpid=7\ttid=-1",
		"call",
		"sample\tip=0x1\tstack=0x2;0xffffffffffffffff\tcomm=a\tframes=b;c",
		"sample\tip=0x1\tstack=0x1\tkdepth=1\tframes=0123456789abcde;;0123456789abcdef;",
		"sample\tip=0x1\tstack=0x1\ttruncated=1\tcomm=\\t\tdsos=0123456789abcde;",
		"sample\tip=0x1\tstack=0x1\tkdepth=1\tframes=a",
		"insn\tip=0x1",
		"sample\tip=0x1",
		("call\ttime=18446744073709551615\tcpu=-9223372036854775808"
		 "\tpid=-9223372036854775808\ttid=-9223372036854775808"),
	};
	struct text_moment written = { 0 };
	struct arena scratch = { 0 };
	struct buf out = { 0 };
	struct record rec;

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		char line[160 + INPUT_SLACK] = { 0 };
		int len = snprintf(line, sizeof(line), "%s", lines[i]);

		CHECK_OK(text_decode(line, (size_t)len, &scratch, &rec));
		buf_clear(&out);
		CHECK_OK(text_encode_after(&written, &out, &rec));
		out.len--;
		CHECK_STR(buf_str(&out), lines[i]);
	}
	buf_release(&out);
	arena_release(&scratch);
}
