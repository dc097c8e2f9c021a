#include "symbols/object-rules.h"

#include "symbols/runtime/go-rules.h"

/* The start-up code of a dynamic linker may have no CFI, but is no longer than this. */
enum { ENTRY_CODE_MAX = 96 };

static const struct frame_rules outermost = { .outermost = true };
static const struct frame_rules planted = { .outermost = true, .planted = true };
static const struct frame_rules unknown = { .cfa.kind = RULE_UNDEFINED };

/* For the kinds of code that often come without CFI, and whose frames are known all the same. */
static const struct frame_rules *customary_rules(const struct object *o, uint64_t addr)
{
	GElf_Ehdr header;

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

/* All the code of the segment that holds @addr, which is at *@at in it. */
static struct str code_around(const struct object *o, uint64_t addr, size_t *at)
{
	vec_for_each(segment, &o->executable->segments) {
		struct str code = object_code(o, segment->vaddr);

		*at = addr - segment->vaddr;
		if (*at < code.len)
			return code;
	}
	*at = 0;
	return STR("");
}

/* makecontext() and its like put the address of their clean-up code on a new stack. */
static bool is_planted(const struct object *o, uint64_t addr, const struct fde *fde)
{
	size_t at;
	struct str code = code_around(o, addr, &at);

	return o->arch->ends_in_call && code.len && addr + 1 >= fde->end &&
	       !o->arch->ends_in_call((struct str){ code.ptr, at + 1 });
}

static struct error *keep_rules(struct object *o, struct frame_rules *rules,
				const struct frame_rules **out)
{
	rules->saved = arena_copy(&o->arena, rules->saved, rules->nsaved * sizeof(*rules->saved));
	*out = rules->saved ? arena_copy(&o->arena, rules, sizeof(*rules)) : NULL;
	return *out ? NULL : error_nomem();
}

/* musl has no CFI, and those of its functions that call out and never return start threads. */
static bool is_musl(const struct object *o)
{
	return memmem(o->image->path.ptr, o->image->path.len, "-musl", strlen("-musl"));
}

/* V8's built-in code calls with a frame pointer, and otherwise often has no frame at all. */
static bool is_v8_builtin(const struct symbol *symbol)
{
	return symbol && str_starts(symbol_name(symbol), "Builtins_");
}

static struct error *infer_rules(struct object *o, uint64_t addr, bool returned,
				 const struct frame_rules **out)
{
	struct bare_code code = { .returned = returned };
	const struct symbol *symbol;
	struct rule saved[REGS_MAX];
	struct frame_rules rules;

	code.bytes = code_around(o, addr, &code.at);
	TRY(object_symbol_at(o, addr, &symbol));
	if (returned && is_v8_builtin(symbol))
		return NULL;
	if (symbol && addr - symbol->start <= code.at) {
		code.start = code.at - (addr - symbol->start);
		code.end = code.start + (symtab_end_of(&o->symtab, symbol) - symbol->start);
	}
	code.at += returned;
	switch (o->arch->infer_rules(&code, &rules, saved)) {
	case INFERRED_FRAME:
		return keep_rules(o, &rules, out);
	case INFERRED_ROOT:
		*out = &outermost;
		break;
	case INFERRED_NO_RETURN:
		*out = returned && is_musl(o) ? &outermost : NULL;
		break;
	case INFERRED_NO_FRAME_POINTER:
		if (is_v8_builtin(symbol)) {
			rules = *o->arch->at_entry;
			rules.inferred = true;
			return keep_rules(o, &rules, out);
		}
		*out = &unknown;
		break;
	case INFERRED_NOTHING:
		break;
	}
	return NULL;
}

struct error *object_rules(struct object *o, uint64_t addr, bool returned,
			   const struct frame_rules **out)
{
	struct fde fde;

	TRY(go_rules_at(&o->go, addr, &o->arena, out));
	if (*out)
		return NULL;
	TRY(object_fde(o, addr, &fde));
	if (returned && object_precedes_sigreturn(o, addr)) {
		if (!fde.end || fde.end == addr + 1)
			TRY(object_fde(o, ++addr, &fde));
	} else if (returned && o->arch && is_planted(o, addr, &fde)) {
		*out = &planted;
		return NULL;
	}
	if (fde.end)
		return rules_at(&fde, addr, &o->arena, out);
	if (!o->arch)
		return NULL;
	*out = customary_rules(o, addr);
	return *out || !o->arch->infer_rules ? NULL : infer_rules(o, addr, returned, out);
}
