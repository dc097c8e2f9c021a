#include "elf/build-id.h"

#include <elf.h>

#include "base/cursor.h"
#include "base/number.h"

enum { NOTE_ALIGN = 4, PERF_FIELD_DIGITS = 40 };

/* The last part of the last note may lack its padding. */
static struct str note_part(struct cursor *c, uint32_t size)
{
	struct str part = cursor_bytes(c, size);

	cursor_skip(c, MIN(align_up(size, NOTE_ALIGN) - size, cursor_left(c)));
	return part;
}

bool build_id_from_notes(struct str notes, struct buf *hex)
{
	struct cursor c = cursor_on(notes.ptr, notes.len);

	while (cursor_left(&c)) {
		uint32_t name_size = cursor_u32(&c), id_size = cursor_u32(&c);
		uint32_t type = cursor_u32(&c);
		struct str name = note_part(&c, name_size), id = note_part(&c, id_size);

		if (type == NT_GNU_BUILD_ID && id.len && str_eq(name, STR(ELF_NOTE_GNU "\0"))) {
			buf_put_hex_bytes(hex, id.ptr, id.len);
			return true;
		}
	}
	return false;
}

bool build_id_is_valid(struct str hex)
{
	for (size_t i = 0; i < hex.len; i++)
		if (hex_value(hex.ptr[i]) < 0)
			return false;
	return hex.len && hex.len % 2 == 0;
}

static int padded_digit(struct str hex, size_t i)
{
	return i < hex.len ? hex_value(hex.ptr[i]) : 0;
}

bool build_id_matches(struct str actual, struct str wanted, bool inexact)
{
	size_t digits = inexact ? MAX(wanted.len, PERF_FIELD_DIGITS) : wanted.len;

	if (!build_id_is_valid(actual) || !build_id_is_valid(wanted))
		return false;
	if (!inexact && actual.len != wanted.len)
		return false;
	for (size_t i = 0; i < digits; i++)
		if (padded_digit(actual, i) != padded_digit(wanted, i))
			return false;
	return true;
}
