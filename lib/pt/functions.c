#include "pt/functions.h"

static struct extent find_function(const struct functions *f, uint64_t addr)
{
	struct fde fde = { 0 };
	struct window w;

	if (graph_window(f->graph, f->context, addr, &w))
		return (struct extent){ 0 };
	error_free(cfi_find(&w.code->cfi, addr - w.bias, &fde));
	if (fde.start == fde.end)
		return (struct extent){ 0 };
	return (struct extent){ fde.start + w.bias, fde.end + w.bias };
}

struct extent function_at(struct functions *f, uint64_t addr)
{
	const struct context *c = f->context;
	uint64_t space = space_id(context_is_kernel(c, addr) ? c->kernel : c->user);
	struct extent_memo *memo = &f->memo[hash_u64(addr) % EXTENT_MEMO_SIZE];

	if (memo->addr != addr || memo->space != space)
		*memo = (struct extent_memo){ addr, space, find_function(f, addr) };
	return memo->extent;
}

bool is_program_entry(const struct functions *f, uint64_t addr)
{
	struct window w;

	return !graph_window(f->graph, f->context, addr, &w) && addr - w.bias == w.code->entry;
}
