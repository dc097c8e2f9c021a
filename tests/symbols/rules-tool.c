/*
 * rules-tool FILE [infer]: the CFA and the return address at each address read, as readelf spells
 * them: by the file's CFI, or as its machine code alone tells them.
 */
#include <inttypes.h>
#include <stdio.h>

#include "common/tool.h"
#include "unwind/eh-frame.h"
#include "unwind/rules.h"

static void print_rules(const struct frame_rules *rules)
{
	static const char *const names[REGS_MAX + 1] = { "rax", "rdx", "rcx", "rbx", "rsi", "rdi",
							 "rbp", "rsp", "r8",  "r9",  "r10", "r11",
							 "r12", "r13", "r14", "r15" };

	if (rules->cfa.kind == RULE_REGISTER)
		printf(" %s%+" PRId64, names[rules->cfa.from], rules->cfa.offset);
	else
		printf(" exp");
	for (const struct rule *rule = rules->saved; rule < rules->saved + rules->nsaved; rule++) {
		if (rule->reg != rules->return_reg)
			continue;
		if (rule->kind == RULE_AT_OFFSET)
			printf(" c%+" PRId64, rule->offset);
		else
			printf(rule->kind == RULE_AT_EXPRESSION ? " exp" : " u");
	}
}

static struct error *list(struct cfi *cfi, struct arena *arena)
{
	char line[64];

	while (fgets(line, sizeof(line), stdin)) {
		uint64_t addr = strtoull(line, NULL, 16);
		const struct frame_rules *rules = NULL;
		struct fde fde;

		TRY(cfi_find(cfi, addr, &fde));
		if (fde.end)
			TRY(rules_at(&fde, addr, arena, &rules));
		printf("%016" PRIx64, addr);
		if (rules)
			print_rules(rules);
		putchar('\n');
	}
	return NULL;
}

static void infer(const struct elf_file *f)
{
	char line[64];

	while (fgets(line, sizeof(line), stdin)) {
		uint64_t addr = strtoull(line, NULL, 16);
		struct bare_code code = { .bytes = STR("") };
		struct rule saved[REGS_MAX];
		struct frame_rules rules;

		vec_for_each(segment, &f->segments) {
			if (segment->executable)
				code = (struct bare_code){ elf_file_code(f, segment->vaddr),
							   .at = addr - segment->vaddr };
		}
		printf("%016" PRIx64, addr);
		if (arch_x86_64.infer_rules(&code, &rules, saved) == INFERRED_FRAME)
			print_rules(&rules);
		putchar('\n');
	}
}

int main(int argc, char **argv)
{
	struct elf_file *f = NULL;
	struct error *err =
		argc >= 2 ? elf_file_open(argv[1], &f) : error_new("usage: FILE [infer]");
	struct arena arena = { 0 };
	struct cfi cfi = { 0 };

	if (f && argc > 2) {
		infer(f);
	} else if (f) {
		cfi = cfi_of_eh_frame(f);
		err = list(&cfi, &arena);
	}
	cfi_release(&cfi);
	arena_release(&arena);
	elf_file_free(f);
	return tool_status(err);
}
