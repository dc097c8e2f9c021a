/* Any bytes as a Go program, whose table is asked about each of its functions. */
#include "harness/fuzz.h"
#include "symbols/runtime/go-rules.h"

static void explore(const struct go_table *table)
{
	const struct frame_rules *rules;
	struct symtab symtab = { 0 };
	struct arena arena = { 0 };
	struct buf text = { 0 };

	go_table_symbols(table, &symtab);
	vec_for_each(symbol, &symtab.symbols) {
		uint64_t addr = symbol->start + symbol->size / 2;

		buf_clear(&text);
		go_inlined_at(table, addr, &text);
		go_line_at(table, addr, &text);
		error_free(go_rules_at(table, addr, &arena, &rules));
	}
	buf_release(&text);
	arena_release(&arena);
	symtab_release(&symtab);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct elf_file *f = NULL;
	struct go_table table;

	error_free(elf_file_from_memory((struct str){ (const char *)data, size }, "input", &f));
	if (!f)
		return 0;
	table = go_table_find(f);
	explore(&table);
	elf_file_free(f);
	return 0;
}
