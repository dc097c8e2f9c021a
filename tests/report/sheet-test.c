#include "table/sheet.h"

#include "harness/unit.h"

/* A table is laid out when it ends, which may be after the function that began it. */
TEST(a_table_outlasts_the_list_of_its_columns)
{
	struct column columns[] = { { "name", "Name", false }, { "n", "N", true }, { 0 } };
	struct buf out = { 0 };
	struct sheet s;

	sheet_open(&s, &out, FORMAT_TEXT, false);
	sheet_table(&s, "rows", columns);
	sheet_text(&s, STR("a"));
	sheet_count(&s, 12);
	memset(columns, 0, sizeof(columns));
	CHECK(!sheet_close(&s));
	CHECK(str_is(buf_str(&out), "Name   N\na     12\n"));
	buf_release(&out);
}
