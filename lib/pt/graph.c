#include "pt/graph.h"

#include <pthread.h>

#include "base/arena.h"

struct graph {
	const struct locator *locator;
	pthread_mutex_t lock; /* for all that follows, and for each code's `blocks` */
	VEC(struct code *) codes;
	struct arena arena;
	struct block *draft;
};

struct graph *graph_new(const struct locator *locator)
{
	struct graph *g = calloc(1, sizeof(*g));

	if (!g)
		return NULL;
	g->locator = locator;
	pthread_mutex_init(&g->lock, NULL);
	g->draft = arena_alloc(&g->arena, sizeof(struct block) + BLOCK_INSNS_MAX);
	if (g->draft)
		return g;
	graph_free(g);
	return NULL;
}

void graph_free(struct graph *g)
{
	if (!g)
		return;
	vec_for_each(code, &g->codes) {
		cfi_release(&(*code)->cfi);
		elf_file_free((*code)->file);
		error_free((*code)->why_not);
		idmap_release(&(*code)->blocks);
	}
	vec_release(&g->codes);
	arena_release(&g->arena);
	pthread_mutex_destroy(&g->lock);
	free(g);
}

static uint64_t symbol_address(const struct elf_file *f, struct str name)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_file_section(f, ".symtab", &header);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	GElf_Sym sym;

	for (int i = 0; data && gelf_getsym(data, i, &sym); i++)
		if (str_is(name, elf_strptr(f->elf, header.sh_link, sym.st_name)))
			return sym.st_value;
	return 0;
}

static struct error *examine(struct code *code, const struct image *image)
{
	const struct elf_file *f = code->file;
	GElf_Ehdr header;

	if (f->machine != EM_X86_64 && f->machine != EM_386)
		return error_new("%s is not x86 code", f->path);
	if (f->type == ET_REL)
		return error_new("%s: cannot follow a trace through a kernel module", f->path);
	if (image->anchor.len) {
		code->anchor = symbol_address(f, image->anchor);
		if (!code->anchor)
			return error_new("%s has no symbol %s to place it by; use one that is not "
					 "stripped",
					 f->path, image->anchor.ptr);
	}
	code->entry = gelf_getehdr(f->elf, &header) ? header.e_entry : 0;
	code->cfi = cfi_of_eh_frame(f);
	return NULL;
}

static struct code *open_code(struct graph *g, const struct image *image)
{
	struct code *code = arena_calloc(&g->arena, 1, sizeof(*code));

	if (!code || !vec_push(&g->codes, code))
		return NULL;
	code->why_not = locate_executable(g->locator, image, &code->file);
	if (!code->why_not)
		code->why_not = examine(code, image);
	if (code->why_not) {
		elf_file_free(code->file);
		code->file = NULL;
	}
	return code;
}

static struct code *code_of(struct graph *g, struct image *image)
{
	struct code *code = __atomic_load_n(&image->priv, __ATOMIC_ACQUIRE);

	if (likely(code))
		return code;
	pthread_mutex_lock(&g->lock);
	code = image->priv;
	if (!code) {
		code = open_code(g, image);
		__atomic_store_n(&image->priv, code, __ATOMIC_RELEASE);
	}
	pthread_mutex_unlock(&g->lock);
	return code;
}

enum gap_reason graph_window(struct graph *g, const struct context *c, uint64_t addr,
			     struct window *out)
{
	const struct mapping *map = context_find(c, addr);

	*out = (struct window){ 0 };
	if (!map)
		return c->tid == NO_ID && !context_is_kernel(c, addr) ? GAP_NO_THREAD :
									GAP_UNMAPPED;
	out->code = code_of(g, map->image);
	if (!out->code)
		return GAP_NO_MEMORY;
	if (!out->code->file)
		return GAP_NO_CODE;

	vec_for_each(segment, &out->code->file->segments) {
		uint64_t into = out->code->anchor ?
					addr - map->offset + out->code->anchor - segment->vaddr :
					mapping_file_offset(map, addr) - segment->offset;

		if (into >= segment->filesz)
			continue;
		out->bias = addr - (segment->vaddr + into);
		out->start = addr - MIN(into, addr - map->start);
		out->len = addr - out->start + MIN(segment->filesz - into, map->end - addr);
		return GAP_NONE;
	}
	return GAP_NO_CODE;
}

static enum gap_reason add_block(struct graph *g, struct code *code, uint64_t key, uint64_t vaddr,
				 unsigned bits, const struct block **out)
{
	struct block *block;

	block_decode(g->draft, elf_file_code(code->file, vaddr), vaddr, bits);
	if (!g->draft->count)
		return GAP_BAD_INSTRUCTION;
	block = arena_copy(&g->arena, g->draft, sizeof(*block) + g->draft->count);
	if (!block || !idmap_put(&code->blocks, key, block))
		return GAP_NO_MEMORY;
	*out = block;
	return GAP_NONE;
}

enum gap_reason graph_block(struct graph *g, const struct window *w, uint64_t addr, unsigned bits,
			    const struct block **out)
{
	uint64_t vaddr = addr - w->bias, key = vaddr << 2 | bits / 32;
	enum gap_reason reason = GAP_NONE;

	pthread_mutex_lock(&g->lock);
	*out = idmap_get(&w->code->blocks, key);
	if (!*out)
		reason = add_block(g, w->code, key, vaddr, bits, out);
	pthread_mutex_unlock(&g->lock);
	return reason;
}
