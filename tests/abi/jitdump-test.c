/* The lines in a jitdump of V8, which may have freed a file's name before it wrote it. */
#include "abi/jitdump.h"

#include <sys/mman.h>

#include "base/file.h"
#include "harness/unit.h"

enum { LOAD = 0, LINES = 2, CODE = 0x7000, CODE_SIZE = 32, V8_SHIFT = 64 };

/* A pointer that happens to begin like text, and a key. */
#define FREED "U+\0\0\0\0\0\0\x91keykey\x92"

#define PUT_WORDS(out, ...) \
	buf_add(out, (const uint64_t[]){ __VA_ARGS__ }, sizeof((const uint64_t[]){ __VA_ARGS__ }))

static void put_entry(struct buf *dump, uint64_t type, struct buf *body)
{
	PUT_WORDS(dump, type | (16 + body->len) << 32, 1);
	buf_put_str(dump, buf_str(body));
	buf_release(body);
}

static struct error *spell_rows(void *out, struct record *rec)
{
	struct addrs lines = record_addrs(rec, F_LINES);
	struct str files = record_str(rec, F_FILES), file;

	for (size_t i = 0; list_next(&files, &file); i++)
		buf_printf(out, "%.*s:%" PRIu64 " ", STR_ARG(file), lines.at[i]);
	return NULL;
}

/* A function of the file @own has a row in the file that is written as @first, and one more. */
static void check_rows(const char *own, struct str first, struct str second, const char *want)
{
	const uint32_t header[10] = { 0x4a695444, 1, sizeof(header) };
	struct buf dump = { 0 }, body = { 0 }, rows = { 0 };
	int fd = memfd_create("dump", 0);
	struct jitdump *reader = jitdump_new(fd);

	buf_add(&dump, header, sizeof(header));
	PUT_WORDS(&body, CODE, 2, CODE + V8_SHIFT, 5);
	list_add(&body, first);
	PUT_WORDS(&body, CODE + V8_SHIFT + 8, 6);
	list_add(&body, second);
	put_entry(&dump, LINES, &body);
	PUT_WORDS(&body, 0, CODE, CODE, CODE_SIZE, 0);
	buf_printf(&body, "JS:*mix %s:1:1%c", own, 0);
	put_entry(&dump, LOAD, &body);

	CHECK_OK(fd_write_all(fd, "dump", buf_str(&dump)));
	CHECK_OK(jitdump_read(reader, UINT64_MAX, true, (struct sink){ spell_rows, &rows }));
	CHECK_STR(buf_str(&rows), want);
	jitdump_free(reader);
	buf_release(&dump);
	buf_release(&rows);
}

TEST(whole_names_are_taken_as_they_are)
{
	check_rows("a.js", STR("a.js"), STR("file:///józef/b.js"), "a.js:5 /józef/b.js:6 ");
}

TEST(a_freed_name_is_the_functions_own_if_what_is_left_fits)
{
	check_rows("/srv/application/a.js", STR(FREED "/a.js"), STR(FREED "/a.js"),
		   "/srv/application/a.js:5 /srv/application/a.js:6 ");
	check_rows("/srv/app/main.js", STR(FREED), STR(FREED),
		   "/srv/app/main.js:5 /srv/app/main.js:6 ");
	check_rows("/srv/a.js", (struct str){ FREED, 9 }, (struct str){ FREED, 9 },
		   "/srv/a.js:5 /srv/a.js:6 ");
}

TEST(a_freed_name_of_another_file_gives_no_line)
{
	check_rows("/srv/application/a.js", STR(FREED "/b.js"), STR(FREED "/a.js"),
		   "?:0 /srv/application/a.js:6 ");
}

TEST(rows_are_dropped_once_their_bounds_are_in_doubt)
{
	check_rows("/srv/application/a.js", (struct str){ FREED, 9 }, STR(FREED "/a.js"), "");
}
