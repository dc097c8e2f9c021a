/* The layout is that of DWARF 5, section 7.21. */
#include "symbols/dwarf/aranges.h"

enum { VERSION = 2 };

bool aranges_next_set(struct cursor *section, struct arange_set *set)
{
	const char *start = section->pos;
	uint64_t len = cursor_u32(section);
	bool wide = len == UINT32_MAX;
	struct cursor c = cursor_split(section, wide ? cursor_u64(section) : len);
	uint16_t version = cursor_u16(&c);
	size_t header;

	set->unit = wide ? cursor_u64(&c) : cursor_u32(&c);
	set->address_size = cursor_u8(&c);
	if (cursor_u8(&c) || c.overrun || version != VERSION ||
	    (set->address_size != sizeof(uint32_t) && set->address_size != sizeof(uint64_t)))
		return false;
	header = (size_t)(c.pos - start);
	cursor_skip(&c, align_up(header, 2 * (size_t)set->address_size) - header);
	set->tuples = c;
	return true;
}

bool aranges_next(struct arange_set *set, uint64_t *start, uint64_t *end)
{
	*start = cursor_uint(&set->tuples, set->address_size);
	*end = *start + cursor_uint(&set->tuples, set->address_size);
	return !set->tuples.overrun;
}
