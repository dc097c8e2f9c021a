#include "annotate/listing.h"

#include "unwind/arch.h"

#define FUNCTION_MAX (16 * MIB)

static struct error *get_code(const struct function_extent *f, struct str *code)
{
	uint64_t size = f->end - f->start;
	struct str why;

	if (size > FUNCTION_MAX)
		return error_new("larger than the limit of %zu MiB", FUNCTION_MAX / MIB);
	TRY(module_code_at(f->module, f->start, code));
	code->len = MIN(code->len, size);
	if (code->len)
		return NULL;
	why = module_why_no_code(f->module);
	return error_new(
		"no code to list: %.*s",
		STR_ARG(why.len ? why : STR("no file holds it, and neither does the stream")));
}

static unsigned machine_of(const struct module *module, const struct hits *hits)
{
	const struct arch *arch = hits->has_run ? hits->arch : arch_named(STR(""), 64);

	return module_machine(module) ?: arch ? arch->elf_machine : EM_NONE;
}

static struct error *decode_all(struct listing *l, struct str code, const struct hits *hits)
{
	unsigned machine = machine_of(l->function.module, hits);
	unsigned bits = machine == EM_386 ? 32 : 64;
	struct buf text = { 0 };
	struct disassembler *d;
	bool ok = true;

	TRY(error_remedy(disassembler_new(machine, &d), "try presult report --by line"));
	for (size_t at = 0; ok && at < code.len; buf_clear(&text)) {
		struct listed_insn insn = { .addr = l->function.start + at };

		insn.decoded = disassemble(d, bits, str_skip(code, at), insn.addr, &text);
		insn.text = arena_str(&l->storage.arena, buf_str(&text));
		insn.tally = hits_in(hits, l->function.module, insn.addr, insn.decoded.len);
		at += insn.decoded.len;
		ok = !text.failed && insn.text.ptr && vec_push(&l->insns, insn);
	}
	buf_release(&text);
	disassembler_free(d);
	return ok ? NULL : error_nomem();
}

static struct error *keep_matching(struct listing *l, const struct annotated_function *match)
{
	size_t kept = 0;
	bool matches;

	vec_for_each(insn, &l->insns) {
		TRY(match_covers(match, insn->addr, &matches));
		if (matches) {
			hit_count_add(&l->tally, insn->tally);
			l->insns.items[kept++] = *insn;
		}
	}
	l->insns.len = kept;
	return NULL;
}

static int compare_address(const void *addr, const void *insn)
{
	return COMPARE(*(const uint64_t *)addr, ((const struct listed_insn *)insn)->addr);
}

/* BPF code calls the kernel, whose addresses are the same in both. */
static struct error *find_callee(struct listed_insn *insn, struct module *module,
				 struct symbolizer *symbolizer)
{
	struct function_extent helper;
	struct module_addr at;

	TRY(module_function_at(module, insn->decoded.target, &insn->callee));
	if (insn->callee.name.len || (int64_t)insn->addr >= 0)
		return NULL;
	TRY(symbolizer_locate(symbolizer, KERNEL_PID, insn->decoded.target, &at));
	if (!at.module)
		return NULL;
	TRY(module_function_at(at.module, at.addr, &helper));
	if (helper.name.len && helper.start == at.addr)
		insn->callee = (struct function_extent){ .name = helper.name,
							 .start = insn->decoded.target };
	return NULL;
}

static struct error *link_targets(struct listing *l, struct symbolizer *symbolizer)
{
	unsigned labels = 0;

	vec_for_each(insn, &l->insns) {
		struct listed_insn *target = NULL;

		if (insn->decoded.flow == FLOW_JUMP)
			target = bsearch(&insn->decoded.target, l->insns.items, l->insns.len,
					 sizeof(*target), compare_address);
		insn->goes_to = target;
		if (target)
			target->label = 1;
		else if (insn->decoded.flow != FLOW_NEXT)
			TRY(find_callee(insn, l->function.module, symbolizer));
	}
	vec_for_each(insn, &l->insns)
		if (insn->label)
			insn->label = ++labels;
	return NULL;
}

static struct error *attach_line(struct listing *l, struct listed_insn *insn,
				 struct sources *sources, struct buf *key)
{
	struct source_line source;
	struct listed_line *line;

	TRY(module_line_at(l->function.module, insn->addr, &source));
	if (!source.file.len || !source.line)
		return NULL;
	buf_clear(key);
	buf_put_varint(key, source.line);
	buf_put_str(key, source.file);
	line = key->failed ? NULL : strmap_value(&l->storage, buf_str(key), sizeof(*line));
	if (!line)
		return error_nomem();
	insn->line = line;
	hit_count_add(&line->tally, insn->tally);
	if (line->source.line)
		return NULL;
	if (!source.text.len)
		TRY(sources_line(sources, source.file, source.line, &source.text));
	line->source = source;
	line->order = (uint32_t)l->lines.len;
	return vec_push(&l->lines, line) ? NULL : error_nomem();
}

static int hottest_first(const void *a, const void *b)
{
	const struct listed_line *x = *(const struct listed_line *const *)a;
	const struct listed_line *y = *(const struct listed_line *const *)b;
	int order = COMPARE(y->tally.weight, x->tally.weight);

	return order ? order : COMPARE(x->order, y->order);
}

static struct error *attach_lines(struct listing *l, struct sources *sources)
{
	struct error *err = NULL;
	struct buf key = { 0 };

	for (size_t i = 0; !err && i < l->insns.len; i++)
		err = attach_line(l, &l->insns.items[i], sources, &key);
	buf_release(&key);
	vec_sort(&l->lines, hottest_first);
	return err;
}

struct error *listing_build(struct listing *l, const struct annotated_function *match,
			    const struct hits *hits, struct sources *sources)
{
	struct str code = { 0 };

	l->function = match->function;
	l->inlined = match->inlined;
	TRY(get_code(&l->function, &code));
	TRY(decode_all(l, code, hits));
	TRY(keep_matching(l, match));
	TRY(link_targets(l, hits->symbolizer));
	return attach_lines(l, sources);
}

void listing_release(struct listing *l)
{
	vec_release(&l->insns);
	vec_release(&l->lines);
	strmap_release(&l->storage);
}
