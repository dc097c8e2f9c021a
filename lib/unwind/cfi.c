/* The layout is that of DWARF 5, section 6.4.1, and for .eh_frame that of the LSB. */
#include "unwind/cfi.h"

#include <dwarf.h>

enum { FORMAT_MASK = 0x0f, BASE_MASK = 0x70 };
enum { HEADER_VERSION = 1, HEADER_TABLE_ENCODING = DW_EH_PE_datarel | DW_EH_PE_sdata4 };
enum { HEADER_ROW_SIZE = 8 };

struct cfi_index_entry {
	uint64_t start, offset;
};

/* A CIE or an FDE, after the fields that both have. */
struct entry {
	struct cursor body;
	bool is_cie;
	uint64_t cie; /* the offset of an FDE's */
	uint64_t next;
};

static uint64_t read_number(const struct cfi_section *in, struct cursor *c, uint8_t encoding)
{
	switch (encoding & FORMAT_MASK) {
	case DW_EH_PE_uleb128:
		return cursor_varint(c);
	case DW_EH_PE_sleb128:
		return (uint64_t)cursor_sleb128(c);
	case DW_EH_PE_udata2:
		return cursor_u16(c);
	case DW_EH_PE_sdata2:
		return (uint64_t)(int16_t)cursor_u16(c);
	case DW_EH_PE_udata4:
		return cursor_u32(c);
	case DW_EH_PE_sdata4:
		return (uint64_t)(int32_t)cursor_u32(c);
	case DW_EH_PE_absptr:
		return cursor_uint(c, in->word);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_u64(c);
	default:
		cursor_fail(c);
		return 0;
	}
}

static uint64_t read_address(const struct cfi_section *in, struct cursor *c, uint8_t encoding)
{
	uint64_t here = in->addr + (uint64_t)(c->pos - in->bytes.ptr);

	if ((encoding & BASE_MASK) == DW_EH_PE_pcrel)
		return here + read_number(in, c, encoding);
	if (encoding & BASE_MASK)
		cursor_fail(c);
	return read_number(in, c, encoding);
}

uint64_t fde_read_address(const struct fde *fde, struct cursor *c)
{
	return read_address(&fde->cfi->frames, c, fde->encoding);
}

static bool read_entry(const struct cfi *cfi, uint64_t offset, struct entry *e)
{
	struct str all = cfi->frames.bytes;
	struct cursor c = cursor_on(all.ptr, all.len);
	uint64_t len, id;
	bool wide;

	cursor_skip(&c, offset);
	len = cursor_u32(&c);
	wide = len == UINT32_MAX;
	e->body = cursor_split(&c, wide ? cursor_u64(&c) : len);
	if (c.overrun)
		return false;
	e->next = all.len - cursor_left(&c);
	offset = e->next - cursor_left(&e->body);
	if (cfi->debug_frame) {
		e->cie = id = wide ? cursor_u64(&e->body) : cursor_u32(&e->body);
		e->is_cie = id == (wide ? UINT64_MAX : UINT32_MAX);
	} else {
		id = cursor_u32(&e->body);
		e->cie = offset - id;
		e->is_cie = !id;
	}
	return !e->body.overrun;
}

/* @letters follow the "z" that announces @data. */
static bool read_augmentation(struct str letters, struct cursor data, struct fde *fde)
{
	for (size_t i = 0; i < letters.len; i++) {
		switch (letters.ptr[i]) {
		case 'R':
			fde->encoding = cursor_u8(&data);
			break;
		case 'P':
			read_number(&fde->cfi->frames, &data, cursor_u8(&data));
			break;
		case 'L':
			cursor_u8(&data);
			break;
		case 'B': /* arm64: signed with the other key */
		case 'G': /* arm64: the frame is tagged */
			break;
		case 'S':
			fde->signal = true;
			break;
		default:
			return false;
		}
	}
	return !data.overrun;
}

static bool read_cie(struct cursor c, struct fde *fde, bool *augmented)
{
	uint8_t version = cursor_u8(&c);
	struct str letters = cursor_cstring(&c);

	if (version >= 4 && (cursor_u8(&c) != fde->cfi->frames.word || cursor_u8(&c)))
		return false; /* another size of address, or segments */
	fde->code_factor = cursor_varint(&c);
	fde->data_factor = cursor_sleb128(&c);
	fde->return_reg = version == 1 ? cursor_u8(&c) : cursor_varint(&c);
	*augmented = str_eat(&letters, "z");
	if (!read_augmentation(letters, cursor_split(&c, *augmented ? cursor_varint(&c) : 0), fde))
		return false;
	fde->initial = str_span(c.pos, c.end);
	return !c.overrun;
}

static bool read_fde(const struct cfi *cfi, struct entry *e, struct fde *fde)
{
	struct entry cie;
	bool augmented;

	*fde = (struct fde){ .cfi = cfi, .encoding = DW_EH_PE_absptr };
	if (e->is_cie || !read_entry(cfi, e->cie, &cie) || !cie.is_cie ||
	    !read_cie(cie.body, fde, &augmented))
		return false;
	fde->start = fde_read_address(fde, &e->body);
	fde->end = fde->start + read_number(&cfi->frames, &e->body, fde->encoding);
	if (augmented)
		cursor_skip(&e->body, cursor_varint(&e->body));
	fde->instructions = str_span(e->body.pos, e->body.end);

	/* Linkers move the entries of discarded functions to address 0. */
	return !e->body.overrun && fde->start && fde->start < fde->end;
}

/* Returns the address of .eh_frame. @table is left empty if it cannot be searched. */
static uint64_t read_header(const struct cfi_section *header, struct str *table)
{
	struct cursor c = cursor_on(header->bytes.ptr, header->bytes.len);
	uint8_t version = cursor_u8(&c), frames_encoding = cursor_u8(&c);
	uint8_t count_encoding = cursor_u8(&c), table_encoding = cursor_u8(&c);
	uint64_t frames;

	*table = STR("");
	if (version != HEADER_VERSION)
		return 0;
	frames = read_address(header, &c, frames_encoding);
	if (c.overrun)
		return 0;
	if (table_encoding == HEADER_TABLE_ENCODING)
		*table = cursor_array(&c, read_number(header, &c, count_encoding), HEADER_ROW_SIZE);
	return frames;
}

uint64_t cfi_frames_address(const struct cfi_section *header)
{
	struct str table;

	return read_header(header, &table);
}

/* Row @i of the header's @table, or if that is empty, of our index. */
static struct cfi_index_entry row_at(const struct cfi *cfi, struct str table, size_t i)
{
	struct cfi_index_entry row;
	struct cursor c;

	if (!table.len)
		return cfi->index.items[i];
	c = cursor_on(table.ptr + i * HEADER_ROW_SIZE, HEADER_ROW_SIZE);
	row.start = cfi->header.addr + (uint64_t)(int32_t)cursor_u32(&c);
	row.offset = cfi->header.addr + (uint64_t)(int32_t)cursor_u32(&c) - cfi->frames.addr;
	return row;
}

static int by_start(const void *a, const void *b)
{
	const struct cfi_index_entry *x = a, *y = b;

	return x->start != y->start ? COMPARE(x->start, y->start) : COMPARE(x->offset, y->offset);
}

static struct error *build_index(struct cfi *cfi)
{
	struct entry e;
	struct fde fde;

	cfi->indexed = true;
	for (uint64_t offset = 0; read_entry(cfi, offset, &e); offset = e.next) {
		if (read_fde(cfi, &e, &fde) &&
		    !vec_push(&cfi->index, (struct cfi_index_entry){ fde.start, offset }))
			return error_nomem();
	}
	vec_sort(&cfi->index, by_start);
	return NULL;
}

struct error *cfi_find(struct cfi *cfi, uint64_t addr, struct fde *out)
{
	size_t low = 0, high;
	struct str table;
	struct entry e;

	read_header(&cfi->header, &table);
	if (!table.len && !cfi->indexed)
		TRY(build_index(cfi));

	high = table.len ? table.len / HEADER_ROW_SIZE : cfi->index.len;
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (row_at(cfi, table, middle).start <= addr)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low || !read_entry(cfi, row_at(cfi, table, low - 1).offset, &e) ||
	    !read_fde(cfi, &e, out) || addr < out->start || addr >= out->end)
		*out = (struct fde){ 0 };
	return NULL;
}

void cfi_release(struct cfi *cfi)
{
	vec_release(&cfi->index);
}
