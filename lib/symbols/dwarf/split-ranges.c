/* The lists are those of section 2.17.3, in DWARF 4 and in DWARF 5. */
#include "symbols/dwarf/split-ranges.h"

#include <dwarf.h>

#include "base/cursor.h"

/* 0, which is no code's, if there is none. */
static uint64_t address_at(const struct split_unit *u, uint64_t index)
{
	struct cursor c = cursor_on(u->addresses.ptr, u->addresses.len);

	cursor_array(&c, index, u->address_size);
	return cursor_uint(&c, u->address_size);
}

/* The index or offset that @attr holds, which libdw would try to follow. */
static uint64_t raw_value(const struct split_unit *u, const Dwarf_Attribute *attr)
{
	struct cursor c = cursor_on(u->info.ptr, u->info.len);

	cursor_skip(&c, (uint64_t)((const char *)attr->valp - u->info.ptr));
	if (attr->form >= DW_FORM_addrx1 && attr->form <= DW_FORM_addrx4)
		return cursor_uint(&c, attr->form - DW_FORM_addrx1 + 1);
	return attr->form == DW_FORM_sec_offset ? cursor_uint(&c, u->offset_size) :
						  cursor_varint(&c);
}

struct list_reader {
	const struct split_unit *unit;
	struct cursor c;
	uint64_t base;
	uint64_t start, end; /* of the last entry; equal if that only set the base */
};

static bool next_old_entry(struct list_reader *r)
{
	uint64_t start = cursor_uint(&r->c, r->unit->address_size);
	uint64_t end = cursor_uint(&r->c, r->unit->address_size);

	if (start == (r->unit->address_size == sizeof(uint32_t) ? UINT32_MAX : UINT64_MAX)) {
		r->base = r->start = r->end = end;
		return true;
	}
	r->start = r->base + start;
	r->end = r->base + end;
	return start || end;
}

static bool next_entry(struct list_reader *r)
{
	uint8_t kind = cursor_u8(&r->c);
	uint64_t first = cursor_varint(&r->c);

	r->start = kind == DW_RLE_offset_pair ? r->base + first : address_at(r->unit, first);
	switch (kind) {
	case DW_RLE_base_addressx:
		r->base = r->end = r->start;
		return true;
	case DW_RLE_startx_endx:
		r->end = address_at(r->unit, cursor_varint(&r->c));
		return true;
	case DW_RLE_startx_length:
		r->end = r->start + cursor_varint(&r->c);
		return true;
	case DW_RLE_offset_pair:
		r->end = r->base + cursor_varint(&r->c);
		return true;
	default: /* the end, since a split unit holds no address itself */
		return false;
	}
}

static struct error *add_list(const struct split_unit *u, const Dwarf_Attribute *attr,
			      struct spans *spans, void *value)
{
	struct list_reader r = { u, cursor_on(u->ranges.ptr, u->ranges.len), .base = u->base };
	uint64_t offset = raw_value(u, attr);

	if (attr->form == DW_FORM_rnglistx) {
		struct cursor offsets;

		cursor_skip(&r.c, split_header_size(u, 8));
		offsets = r.c;
		cursor_array(&offsets, offset, u->offset_size);
		offset = cursor_uint(&offsets, u->offset_size);
	}
	cursor_skip(&r.c, offset);
	while ((u->version < 5 ? next_old_entry(&r) : next_entry(&r)) && !r.c.overrun)
		TRY(spans_add(spans, r.start, r.end, value));
	return NULL;
}

struct error *split_add_ranges(const struct split_unit *u, Dwarf_Die *die, struct spans *spans,
			       void *value)
{
	Dwarf_Attribute attr;
	uint64_t start;
	Dwarf_Word len;

	if (dwarf_attr(die, DW_AT_ranges, &attr))
		return add_list(u, &attr, spans, value);
	if (!dwarf_attr(die, DW_AT_low_pc, &attr))
		return NULL;
	start = address_at(u, raw_value(u, &attr));
	if (dwarf_formudata(dwarf_attr(die, DW_AT_high_pc, &attr), &len))
		return NULL;
	return spans_add(spans, start, start + len, value);
}
