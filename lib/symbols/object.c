#include "symbols/object.h"

#include <errno.h>

#include "symbols/demangle.h"
#include "unwind/eh-frame.h"

enum { PAGE = 4096 };

struct error *object_open(const struct locator *locator, const struct image *image,
			  struct object **out)
{
	struct elf_file *executable = NULL;
	struct error *err = locate_executable(locator, image, &executable);
	struct object *o;

	if (err && (err->kind != ERROR_NEGATIVE || err->errnum == ENOENT))
		return err;
	o = calloc(1, sizeof(*o));
	if (!o) {
		elf_file_free(executable);
		return error_worst(error_nomem(), err);
	}
	o->executable = executable;
	o->locator = locator;
	o->image = image;
	o->trouble = err;
	o->tried.debug = err && err->errnum == ENOTUNIQ;
	o->namesakes.symtab = &o->symtab;
	o->symtab.weak_is_alias = str_is(image->path, "[vdso]");
	if (!err)
		o->arch = arch_of_elf(o->executable->machine, o->executable->bits);
	if (!err)
		o->go = go_table_find(o->executable);
	if (o->arch) {
		o->eh_frame = cfi_of_eh_frame(o->executable);
		o->plt = plt_of(o->executable, o->arch);
	}
	*out = o;
	return NULL;
}

void object_free(struct object *o)
{
	if (!o)
		return;
	cfi_release(&o->eh_frame);
	cfi_release(&o->debug_frame);
	debuginfo_free(o->debuginfo);
	namesakes_release(&o->namesakes);
	symtab_release(&o->symtab);
	section_store_release(&o->sections);
	arena_release(&o->arena);
	elf_file_free(o->mini);
	elf_file_free(o->debug);
	elf_file_free(o->executable);
	error_free(o->trouble);
	error_free(o->frame_trouble);
	free(o);
}

const struct elf_file *object_executable(const struct object *o)
{
	return o->executable;
}

const struct go_table *object_go_table(const struct object *o)
{
	return &o->go;
}

const char *object_trouble(const struct object *o)
{
	return o->trouble ? o->trouble->message : NULL;
}

/* True the first time. */
static bool first_try(bool *tried)
{
	return !*tried && (*tried = true);
}

static struct error *find_debug(struct object *o)
{
	if (!first_try(&o->tried.debug))
		return NULL;
	return locate_debug(o->locator, o->image, o->executable, &o->debug);
}

/* The debug file or else the executable, whichever @has what we want; or NULL. */
static const struct elf_file *file_that(const struct object *o,
					bool (*has)(const struct elf_file *))
{
	if (o->debug && has(o->debug))
		return o->debug;
	return o->executable && has(o->executable) ? o->executable : NULL;
}

bool object_has_symtab(const struct object *o)
{
	return o->mini || o->go.count || file_that(o, elf_file_has_symtab);
}

const char *object_dwarf_trouble(const struct object *o)
{
	if (o->frame_trouble)
		return o->frame_trouble->message;
	return o->debuginfo ? debuginfo_trouble(o->debuginfo) : NULL;
}

/* A debug file has lost its offsets, but a map of the very size of its code can only be that. */
static bool bias_by_size(const struct elf_file *debug, const struct mapping *map, uint64_t *bias)
{
	size_t matches = 0;

	vec_for_each(segment, &debug->segments) {
		uint64_t start = segment->vaddr - segment->vaddr % PAGE;
		uint64_t end = align_up(segment->vaddr + segment->memsz, PAGE);

		if (segment->executable && end - start == map->end - map->start) {
			*bias = start - map->start;
			matches++;
		}
	}
	return map->executable && matches == 1;
}

struct error *object_bias(struct object *o, const struct mapping *map, uint64_t addr,
			  uint64_t *bias, bool *known)
{
	uint64_t own = 0;

	if (o->executable) {
		*known = elf_file_vaddr(o->executable, mapping_file_offset(map, addr), &own);
		*bias = own - addr;
		return NULL;
	}
	TRY(find_debug(o));
	*known = o->debug && bias_by_size(o->debug, map, bias);
	return NULL;
}

struct str object_code(const struct object *o, uint64_t addr)
{
	return o->executable ? elf_file_code(o->executable, addr) : STR("");
}

static struct error *read_symbols(struct object *o)
{
	const struct elf_file *full;

	TRY(find_debug(o));
	full = file_that(o, elf_file_has_symtab);
	if (!full && o->executable)
		TRY(sections_read_mini(o->executable, &o->mini));
	if (o->executable)
		TRY(elf_symbols_read(o->executable, SHT_DYNSYM, &o->symtab));
	if (full || o->mini)
		TRY(elf_symbols_read(full ? full : o->mini, SHT_SYMTAB, &o->symtab));
	if (!full && !go_table_symbols(&o->go, &o->symtab))
		return error_nomem();
	return symtab_sort(&o->symtab) ? NULL : error_nomem();
}

struct error *object_symbols(struct object *o, const struct symtab **out)
{
	*out = &o->symtab;
	return first_try(&o->tried.symtab) ? read_symbols(o) : NULL;
}

static struct error *read_debuginfo(struct object *o)
{
	const struct symtab *symtab;
	const struct elf_file *f;

	TRY(object_symbols(o, &symtab));
	f = file_that(o, elf_file_has_dwarf);
	return f ? debuginfo_open(o->locator, o->image, f, &o->namesakes, &o->debuginfo) : NULL;
}

struct error *object_debuginfo(struct object *o, struct debuginfo **out)
{
	struct error *err = first_try(&o->tried.debuginfo) ? read_debuginfo(o) : NULL;

	*out = o->debuginfo;
	return err;
}

/* One without a size ends, at the latest, where CFI says that another function starts. */
struct error *object_symbol_at(struct object *o, uint64_t addr, const struct symbol **out)
{
	const struct symtab *symtab;
	struct fde fde;

	TRY(object_symbols(o, &symtab));
	*out = symtab_find(symtab, addr);
	if (!*out || !((*out)->flags & SYMBOL_UNSIZED))
		return NULL;
	TRY(cfi_find(&o->eh_frame, addr, &fde));
	if (fde.start > (*out)->start)
		*out = NULL;
	return NULL;
}

static struct error *put_plt_name(struct object *o, const struct plt_stub *stub, struct buf *name)
{
	const struct symbol *resolver;

	TRY(object_symbol_at(o, stub->resolver, &resolver));
	if (stub->callee)
		demangle(name, str_from(stub->callee));
	else if (resolver && resolver->start == stub->resolver)
		demangle(name, symbol_name(resolver));
	if (name->len)
		buf_puts(name, "@plt");
	return buf_error(name);
}

bool object_precedes_sigreturn(const struct object *o, uint64_t addr)
{
	return o->arch && o->arch->is_sigreturn(object_code(o, addr + 1));
}

/* The closures of a Rust function have numbers in DWARF, which its inlined ones go by too. */
static struct error *put_symbol_name(struct object *o, const struct symbol *symbol,
				     struct buf *name)
{
	struct debuginfo *debuginfo = NULL;
	uint64_t start, end;

	if (strstr(symbol->name, "closure$u7d$$u7d$17h"))
		TRY(object_debuginfo(o, &debuginfo));
	if (debuginfo)
		TRY(debuginfo_function(debuginfo, symbol->start, name, &start, &end));
	return name->len ? NULL : namesakes_put_name(&o->namesakes, symbol, name);
}

struct error *object_function(struct object *o, uint64_t addr, struct buf *name, uint64_t *start,
			      uint64_t *end)
{
	struct plt_stub stub = plt_stub_at(&o->plt, addr);
	const struct symbol *symbol;
	struct debuginfo *debuginfo;

	/* Before the symbols, since mold gives its stubs some. */
	if (stub.end) {
		*start = stub.start;
		*end = stub.end;
		return put_plt_name(o, &stub, name);
	}
	TRY(object_symbol_at(o, addr, &symbol));
	if ((!symbol || symbol->flags & SYMBOL_UNSIZED) && object_precedes_sigreturn(o, addr))
		TRY(object_symbol_at(o, addr + 1, &symbol));
	if (symbol) {
		*start = symbol->start;
		*end = symtab_end_of(&o->symtab, symbol);
		return put_symbol_name(o, symbol, name);
	}
	TRY(object_debuginfo(o, &debuginfo));
	return debuginfo ? debuginfo_function(debuginfo, addr, name, start, end) : NULL;
}

static bool is_loaded(const struct elf_file *f, uint64_t addr)
{
	vec_for_each(segment, &f->segments)
		if (addr - segment->vaddr < segment->memsz)
			return true;
	return false;
}

struct error *object_variable(struct object *o, uint64_t addr, struct variable *out)
{
	const struct elf_file *full;

	*out = (struct variable){ .name = STR("") };
	if (!o->executable || !is_loaded(o->executable, addr))
		return NULL;
	TRY(find_debug(o));
	full = file_that(o, elf_file_has_symtab);
	*out = full ? elf_symbols_variable(full, SHT_SYMTAB, addr) :
		      elf_symbols_variable(o->executable, SHT_DYNSYM, addr);
	return NULL;
}

static bool has_debug_frame(const struct elf_file *f)
{
	return elf_file_section(f, ".debug_frame", NULL) ||
	       elf_file_section(f, ".zdebug_frame", NULL);
}

static struct error *read_debug_frame(struct object *o)
{
	const struct elf_file *f;
	struct error *err;

	TRY(find_debug(o));
	f = file_that(o, has_debug_frame);
	if (!f || !arch_of_elf(f->machine, f->bits))
		return NULL;
	o->debug_frame = (struct cfi){ .frames.word = f->bits / 8, .debug_frame = true };
	err = sections_read_debug(f, "frame", &o->sections, &o->debug_frame.frames.bytes);
	if (!err || err->kind != ERROR_NEGATIVE)
		return err;
	o->frame_trouble = err;
	return NULL;
}

struct error *object_fde(struct object *o, uint64_t addr, struct fde *fde)
{
	TRY(cfi_find(&o->eh_frame, addr, fde));
	if (fde->end)
		return NULL;
	if (first_try(&o->tried.debug_frame))
		TRY(read_debug_frame(o));
	return cfi_find(&o->debug_frame, addr, fde);
}

struct error *object_unnamed_range(struct object *o, uint64_t addr, uint64_t *start, uint64_t *end)
{
	struct fde fde;

	TRY(object_fde(o, addr, &fde));
	*start = fde.end ? fde.start : addr;
	*end = fde.end ? fde.end : addr;
	return NULL;
}
