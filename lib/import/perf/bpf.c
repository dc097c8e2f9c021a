#include "import/perf/bpf.h"

#include <bpf/btf.h>

#include "abi/bpf.h"
#include "import/perf/format.h"

/* Bits of the mask that says which arrays perf saved. */
enum saved_array {
	SAVED_CODE = 0,
	SAVED_KSYMS = 3,
	SAVED_FUNC_LENS = 4,
	SAVED_FUNC_INFO = 5,
	SAVED_LINE_INFO = 6,
	SAVED_LINE_ADDRS = 7,
};

struct saved_arrays {
	uint64_t mask;
	struct str data;
};

struct saved_btf {
	struct str data;
	bool announced;
	struct btf *parsed; /* once it is announced, unless it is damaged */
};

/* In the file an array's pointer is an offset in the data. Gives 0 if the array is not there. */
static uint64_t pointer_to(const struct saved_arrays *saved, enum saved_array array,
			   uint64_t offset, uint32_t count, size_t size)
{
	struct cursor c = cursor_on(saved->data.ptr, saved->data.len);
	struct str items;

	cursor_skip(&c, offset);
	items = cursor_array(&c, count, size);
	return c.overrun || !(saved->mask >> array & 1) ? 0 : (uintptr_t)items.ptr;
}

static void point_at_arrays(struct bpf_prog_info *info, const struct saved_arrays *saved)
{
	info->jited_prog_insns =
		pointer_to(saved, SAVED_CODE, info->jited_prog_insns, info->jited_prog_len, 1);
	info->jited_ksyms = pointer_to(saved, SAVED_KSYMS, info->jited_ksyms, info->nr_jited_ksyms,
				       sizeof(uint64_t));
	info->jited_func_lens = pointer_to(saved, SAVED_FUNC_LENS, info->jited_func_lens,
					   info->nr_jited_func_lens, sizeof(uint32_t));
	info->func_info = pointer_to(saved, SAVED_FUNC_INFO, info->func_info, info->nr_func_info,
				     info->func_info_rec_size);
	info->line_info = pointer_to(saved, SAVED_LINE_INFO, info->line_info, info->nr_line_info,
				     info->line_info_rec_size);
	info->jited_line_info =
		pointer_to(saved, SAVED_LINE_ADDRS, info->jited_line_info, info->nr_jited_line_info,
			   info->jited_line_info_rec_size);
}

struct error *bpf_sections_read_programs(struct bpf_sections *s, struct cursor *c)
{
	for (uint32_t left = cursor_u32(c); left && !c->overrun; left--) {
		uint32_t info_len = cursor_u32(c), data_len = cursor_u32(c);
		struct saved_arrays saved = { .mask = cursor_u64(c) };
		struct bpf_prog_info *info = arena_alloc(&s->arena, sizeof(*info));

		if (!info)
			return error_nomem();
		copy_extensible(info, sizeof(*info), cursor_bytes(c, info_len));
		saved.data = arena_str(&s->arena, cursor_bytes(c, data_len));
		if (!saved.data.ptr)
			return error_nomem();
		point_at_arrays(info, &saved);
		if (!c->overrun && !idmap_put(&s->programs, info->id, info))
			return error_nomem();
	}
	return NULL;
}

struct error *bpf_sections_read_btfs(struct bpf_sections *s, struct cursor *c)
{
	for (uint32_t left = cursor_u32(c); left && !c->overrun; left--) {
		uint32_t id = cursor_u32(c);
		struct str data = cursor_bytes(c, cursor_u32(c));
		struct saved_btf *btf;

		if (c->overrun || idmap_get(&s->btfs, id))
			continue;
		btf = arena_calloc(&s->arena, 1, sizeof(*btf));
		if (!btf)
			return error_nomem();
		btf->data = arena_str(&s->arena, data);
		if (!btf->data.ptr || !idmap_put(&s->btfs, id, btf))
			return error_nomem();
	}
	return NULL;
}

static struct error *announce(struct saved_btf *btf, uint32_t id, struct sink sink)
{
	struct record rec;

	btf->announced = true;
	btf->parsed = btf__new(btf->data.ptr, (uint32_t)btf->data.len);
	record_init(&rec, REC_BTF);
	record_set_u64(&rec, F_ID, id);
	record_set_str(&rec, F_DATA, btf->data);
	return sink_put(sink, &rec);
}

struct error *bpf_sections_put_program(struct bpf_sections *s, struct record *rec, struct sink sink)
{
	const struct bpf_prog_info *info = idmap_get(&s->programs, record_u64(rec, F_ID));
	struct saved_btf *btf;

	if (!str_is(record_str(rec, F_OP), "load"))
		return sink_put(sink, rec);
	if (!info) {
		record_set_text(rec, F_REASON, "not saved by perf");
		return sink_put(sink, rec);
	}
	btf = idmap_get(&s->btfs, info->btf_id);
	if (btf && !btf->announced)
		TRY(announce(btf, info->btf_id, sink));
	arena_clear(&s->scratch);
	TRY(abi_bpfprog(info, btf ? btf->parsed : NULL, &s->scratch, rec));
	if (!btf)
		record_unset(rec, F_BTF);
	return sink_put(sink, rec);
}

void bpf_sections_release(struct bpf_sections *s)
{
	idmap_for_each(slot, &s->btfs)
		btf__free(((struct saved_btf *)slot->value)->parsed);
	idmap_release(&s->programs);
	idmap_release(&s->btfs);
	arena_release(&s->arena);
	arena_release(&s->scratch);
}
