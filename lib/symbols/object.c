#include "symbols/object.h"

#include "symbols/demangle.h"
#include "symbols/plt.h"
#include "symbols/runtime/go-rules.h"
#include "symbols/sections.h"
#include "unwind/eh-frame.h"

/* The start-up code of a dynamic linker may have no CFI, but is no longer than this. */
enum { ENTRY_CODE_MAX = 96 };

enum { PAGE = 4096 };

struct object {
	const struct locator *locator;
	const struct image *image;
	struct error *trouble, *frame_trouble;
	struct elf_file *executable, *debug, *mini; /* any may be NULL */
	const struct arch *arch;		    /* of the executable, or NULL */

	struct symtab symtab;
	struct namesakes namesakes;
	struct plt plt;
	struct go_table go;
	struct debuginfo *debuginfo;
	struct cfi eh_frame, debug_frame;
	struct {
		bool debug, symtab, debuginfo, debug_frame;
	} tried;
	struct section_store sections;
	struct arena arena;
};

struct error *object_open(const struct locator *locator, const struct image *image,
			  struct object **out)
{
	struct object *o = calloc(1, sizeof(*o));
	struct error *err;

	if (!o)
		return error_nomem();
	err = locate_executable(locator, image, &o->executable);
	if (err && err->kind != ERROR_NEGATIVE) {
		free(o);
		return err;
	}
	o->locator = locator;
	o->image = image;
	o->trouble = err;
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
	if (full || o->mini)
		TRY(elf_symbols_read(full ? full : o->mini, SHT_SYMTAB, &o->symtab));
	if (!full && !go_table_symbols(&o->go, &o->symtab))
		return error_nomem();
	if (o->executable)
		TRY(elf_symbols_read(o->executable, SHT_DYNSYM, &o->symtab));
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

/* A symbol without a size ends, at the latest, where CFI says that another function starts. */
static struct error *find_symbol(struct object *o, uint64_t addr, const struct symbol **out)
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

static void put_plt_name(struct object *o, const struct plt_stub *stub, struct buf *name)
{
	const struct symbol *resolver = symtab_find(&o->symtab, stub->resolver);

	if (stub->callee)
		demangle(name, str_from(stub->callee));
	else if (resolver && resolver->start == stub->resolver)
		demangle(name, symbol_name(resolver));
	else
		return;
	buf_puts(name, "@plt");
}

/* A signal handler returns to a trampoline that no call precedes. */
static bool precedes_sigreturn(const struct object *o, uint64_t addr)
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
	struct plt_stub stub;
	const struct symbol *symbol;
	struct debuginfo *debuginfo;

	TRY(find_symbol(o, addr, &symbol));
	if ((!symbol || symbol->flags & SYMBOL_UNSIZED) && precedes_sigreturn(o, addr))
		TRY(find_symbol(o, addr + 1, &symbol));
	if (symbol) {
		*start = symbol->start;
		*end = symtab_end_of(&o->symtab, symbol);
		return put_symbol_name(o, symbol, name);
	}
	stub = plt_stub_at(&o->plt, addr);
	if (stub.end) {
		*start = stub.start;
		*end = stub.end;
		put_plt_name(o, &stub, name);
		return buf_error(name);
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

static struct error *find_fde(struct object *o, uint64_t addr, struct fde *fde)
{
	TRY(cfi_find(&o->eh_frame, addr, fde));
	if (fde->end)
		return NULL;
	if (first_try(&o->tried.debug_frame))
		TRY(read_debug_frame(o));
	return cfi_find(&o->debug_frame, addr, fde);
}

struct error *object_frame_start(struct object *o, uint64_t addr, uint64_t *start)
{
	struct fde fde;

	TRY(find_fde(o, addr, &fde));
	*start = fde.end ? fde.start : addr;
	return NULL;
}

/* For the kinds of code that often come without CFI, and whose frames are known all the same. */
static const struct frame_rules *customary_rules(const struct object *o, uint64_t addr)
{
	static const struct frame_rules outermost = { .outermost = true };
	GElf_Ehdr header;

	if (!o->arch)
		return NULL;
	if (o->arch->is_sigreturn(object_code(o, addr)))
		return o->arch->at_sigreturn;
	if (plt_stub_at(&o->plt, addr).end)
		return o->arch->at_entry;
	if (gelf_getehdr(o->executable->elf, &header) && header.e_entry &&
	    addr - header.e_entry < ENTRY_CODE_MAX && header.e_type == ET_DYN &&
	    str_starts(str_basename(o->image->path), "ld-"))
		return &outermost;
	return NULL;
}

struct error *object_rules(struct object *o, uint64_t addr, const struct frame_rules **out)
{
	struct fde fde;

	TRY(go_rules_at(&o->go, addr, &o->arena, out));
	if (*out)
		return NULL;
	TRY(find_fde(o, addr, &fde));
	if (!fde.end && precedes_sigreturn(o, addr))
		TRY(find_fde(o, ++addr, &fde));
	if (fde.end)
		return rules_at(&fde, addr, &o->arena, out);
	*out = customary_rules(o, addr);
	return NULL;
}
