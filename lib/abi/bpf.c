#include "abi/bpf.h"

#include <bpf/btf.h>

#include "base/cursor.h"

/* One of the arrays that a bpf_prog_info points to. */
static struct cursor array_at(uint64_t pointer, uint64_t count, size_t size)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return cursor_on((const void *)(uintptr_t)pointer, pointer ? count * size : 0);
}

/* Sets @f to a copy of @text, and releases that. */
static struct error *set_copy(struct record *rec, enum field f, struct buf *text,
			      struct arena *scratch)
{
	struct str copy = arena_str(scratch, buf_str(text));
	bool failed = text->failed || !copy.ptr;

	buf_release(text);
	if (failed)
		return error_nomem();
	if (copy.len)
		record_set_str(rec, f, copy);
	return NULL;
}

static struct error *set_numbers(struct record *rec, enum field f, uint64_t pointer, uint32_t count,
				 size_t size, struct arena *scratch)
{
	struct cursor c = array_at(pointer, count, size);
	struct buf words = { 0 };

	while (cursor_left(&c))
		buf_add(&words, &(uint64_t){ cursor_uint(&c, size) }, sizeof(uint64_t));
	return set_copy(rec, f, &words, scratch);
}

static struct error *set_funcs(struct record *rec, const struct bpf_prog_info *info,
			       const struct btf *btf, struct arena *scratch)
{
	struct cursor c = array_at(info->func_info, info->nr_func_info, info->func_info_rec_size);
	struct buf names = { 0 };

	while (btf && cursor_left(&c)) {
		struct cursor func = cursor_split(&c, info->func_info_rec_size);
		const struct btf_type *type;

		cursor_skip(&func, offsetof(struct bpf_func_info, type_id));
		type = btf__type_by_id(btf, cursor_u32(&func));
		list_add(&names, str_from(type ? btf__name_by_offset(btf, type->name_off) : NULL));
	}
	return set_copy(rec, F_FUNCS, &names, scratch);
}

/* A later kernel may give longer entries; the stream keeps their first 16 bytes. */
static struct error *set_lines(struct record *rec, const struct bpf_prog_info *info,
			       struct arena *scratch)
{
	struct cursor c = array_at(info->line_info, info->nr_line_info, info->line_info_rec_size);
	struct buf lines = { 0 };

	if (info->line_info_rec_size < sizeof(struct bpf_line_info) || !cursor_left(&c) ||
	    !info->jited_line_info || info->nr_jited_line_info != info->nr_line_info ||
	    info->jited_line_info_rec_size != sizeof(uint64_t))
		return NULL;
	while (cursor_left(&c))
		buf_add(&lines, cursor_bytes(&c, info->line_info_rec_size).ptr,
			sizeof(struct bpf_line_info));
	TRY(set_copy(rec, F_LINEINFO, &lines, scratch));
	return set_numbers(rec, F_LINEADDRS, info->jited_line_info, info->nr_jited_line_info,
			   sizeof(uint64_t), scratch);
}

struct error *abi_bpfprog(const struct bpf_prog_info *info, const struct btf *btf,
			  struct arena *scratch, struct record *rec)
{
	struct cursor code = array_at(info->jited_prog_insns, info->jited_prog_len, 1);
	struct str name = { info->name, strnlen(info->name, sizeof(info->name)) };
	struct buf tag = { 0 };

	record_set_u64(rec, F_ID, info->id);
	record_set_u64(rec, F_TYPE, info->type);
	if (name.len)
		record_set_str(rec, F_NAME, name);
	if (info->btf_id)
		record_set_u64(rec, F_BTF, info->btf_id);
	if (cursor_left(&code))
		record_set_str(rec, F_CODE, str_span(code.pos, code.end));

	buf_put_hex_bytes(&tag, info->tag, sizeof(info->tag));
	TRY(set_copy(rec, F_TAG, &tag, scratch));
	TRY(set_numbers(rec, F_ADDRS, info->jited_ksyms, info->nr_jited_ksyms, sizeof(uint64_t),
			scratch));
	TRY(set_numbers(rec, F_LENS, info->jited_func_lens, info->nr_jited_func_lens,
			sizeof(uint32_t), scratch));
	TRY(set_funcs(rec, info, btf, scratch));
	return set_lines(rec, info, scratch);
}
