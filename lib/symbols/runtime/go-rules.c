#include "symbols/runtime/go-rules.h"

#include "base/cursor.h"

/* These leave a goroutine for good, or may move its stack. Go's own profiles stop there too. */
static bool starts_afresh(const struct go_function *f)
{
	static const char *const names[] = {
		"runtime.mcall", "runtime.morestack", "runtime.gogo",
		"gogo",		 "runtime.clone",     "runtime.rt0_go"
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (str_is(f->name, names[i]))
			return true;
	return f->is_root;
}

/* Is the frame pointer not yet set, or restored already, although the frame is there? */
static bool is_at_edge(struct str code)
{
	return str_starts(code, "\x48\x89\xe5") ||     /* mov %rsp, %rbp */
	       str_starts(code, "\x48\x89\x6c\x24") || /* mov %rbp, n(%rsp) */
	       str_starts(code, "\x48\x8d\x6c\x24") || /* lea n(%rsp), %rbp */
	       (str_eat(&code, "\x48\x83\xc4") && code.len &&
		str_starts(str_skip(code, 1), "\xc3")); /* add $n, %rsp; ret */
}

/* The runtime makes it seem that the interrupted code has called these. */
static bool is_injected(const struct go_function *f)
{
	return str_is(f->name, "runtime.asyncPreempt") || str_is(f->name, "runtime.sigpanic0");
}

/* These have no prologue, but their callers link a frame for them, below the stack pointer. */
static bool is_duffs_device(const struct go_function *f)
{
	return str_is(f->name, "runtime.duffzero") || str_is(f->name, "runtime.duffcopy");
}

static int32_t callee_before(const struct go_table *t, uint64_t end)
{
	enum { CALL = 0xe8, CALL_LENGTH = 5 };
	struct str code = elf_file_code(t->file, end - CALL_LENGTH);
	struct cursor c = cursor_on(code.ptr, code.len);
	uint8_t opcode = cursor_u8(&c);
	int32_t distance = (int32_t)cursor_u32(&c);
	uint64_t target = end + (uint64_t)distance;
	struct go_function f;

	return opcode == CALL && go_function_at(t, target, &f) && f.start == target ? distance : 0;
}

static struct frame_rules rules_of(const struct go_table *t, const struct go_function *f,
				   uint64_t addr, int32_t size)
{
	const struct arch *arch = &arch_x86_64;
	bool has_frame = go_value_most(t, f, GO_FRAME_SIZE) > 0;
	struct frame_rules rules = size ? *arch->by_frame_pointer : *arch->at_entry;

	if (f->moves_stack_pointer && !has_frame) {
		rules.cfa.kind = RULE_UNDEFINED;
	} else if (!f->moves_stack_pointer || !size || is_at_edge(elf_file_code(t->file, addr))) {
		rules.cfa = arch->at_entry->cfa;
		rules.cfa.offset += size;
	}
	rules.guessed = false;
	rules.outermost = starts_afresh(f);
	rules.signal = is_injected(f);
	rules.fp = !has_frame ? FP_CALLERS : size ? FP_OWN : FP_UNTOLD;
	if (is_duffs_device(f))
		rules.fp = FP_OWN;
	rules.callee = callee_before(t, addr + 1);
	return rules;
}

struct error *go_rules_at(const struct go_table *t, uint64_t addr, struct arena *arena,
			  const struct frame_rules **out)
{
	struct frame_rules rules;
	struct go_function f;
	int32_t size;

	*out = NULL;
	if (!go_function_at(t, addr, &f) || t->file->machine != EM_X86_64)
		return NULL;
	size = go_value_at(t, &f, GO_FRAME_SIZE, addr);
	if (size < 0)
		return NULL;
	rules = rules_of(t, &f, addr, size);
	*out = arena_copy(arena, &rules, sizeof(rules));
	return *out ? NULL : error_nomem();
}
