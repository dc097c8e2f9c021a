#include "symbols/stacks.h"

#include "unwind/unwind.h"

#define BYTES_ENOUGH (16 * MIB)

/* The C library's start-up code is at the root of every stack, and nobody misses its names. */
enum { START_UP_FRAMES = 3 };

/* The state of a look-up after one more level. */
struct named_caller {
	uint64_t addr;
	size_t frames, dsos, srcs, unnamed;
	struct module *lacking;
};

static struct error *keep_list(struct stack_namer *n, struct buf *list, struct str *out)
{
	bool added;
	struct strmap_entry *entry = strmap_intern(&n->lists, buf_str(list), &added);

	if (!entry)
		return error_nomem();
	n->bytes += added ? sizeof(*entry) + list->len : 0;
	*out = entry->key;
	return buf_error(list);
}

static bool is_exact(struct callchain stack, size_t level)
{
	return level + 1 == stack.addrs.len || level + 1 == stack.nuser;
}

/* A call may be the last instruction of its function, or of its inlined range. */
static struct error *locate_level(struct process_view *v, struct callchain stack, size_t level,
				  struct addr_location **out)
{
	return view_locate(v, stack.addrs.at[level] - !is_exact(stack, level), out);
}

static bool is_generated(void *view, uint64_t addr)
{
	struct addr_location *loc = NULL;

	error_free(view_locate(view, addr, &loc));
	return loc && loc->executable && !loc->kernel;
}

size_t stack_count_strays(struct process_view *v, struct callchain stack)
{
	const struct known_code code = { symbolizer_machine(v->symbolizer), v->space, is_generated,
					 v };

	return scrub_count_strays(stack, &code);
}

static bool starts_threads(struct str function)
{
	static const char *const names[] = { "__libc_start_main", "__libc_start_call_main",
					     "libc_start_main_stage2", "start_thread" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (str_is(function, names[i]))
			return true;
	return false;
}

struct error *stack_is_at_start_up(struct process_view *v, struct callchain stack, bool *out)
{
	struct addr_location *root, *next;

	*out = false;
	if (stack.nuser < 2)
		return NULL;
	TRY(locate_level(v, stack, 0, &root));
	TRY(locate_level(v, stack, 1, &next));
	TRY(location_need_function(root));
	TRY(location_need_function(next));
	*out = starts_threads(root->function) || str_is(next->function, "main");
	return NULL;
}

static struct error *rules_at_level(struct process_view *v, struct callchain stack, size_t level,
				    const struct arch *arch, const struct frame_rules **out)
{
	bool returned = !is_exact(stack, level);
	struct addr_location *loc;

	TRY(locate_level(v, stack, level, &loc));
	TRY(location_need_rules(loc, arch, returned));
	*out = loc->rules[returned] ? loc->rules[returned] : arch->by_frame_pointer;
	return NULL;
}

/* The C library keeps no frame pointer, so a sound chain ends as soon as it gets there. */
static struct error *check_chain(struct process_view *v, struct callchain whole,
				 const struct arch *arch, struct stack_names *out)
{
	struct callchain stack = callchain_skip(whole, out->strays);
	const struct frame_rules *rules, *next;
	struct addr_location *root;
	bool at_start_up;

	TRY(rules_at_level(v, stack, 0, arch, &rules));
	if (rules->planted) { /* or else a pointer to a function, which the walk has strayed into */
		TRY(rules_at_level(v, stack, 1, arch, &next));
		out->broken_chain = !keeps_frame_pointer(arch, next);
		out->strays += out->broken_chain;
		return NULL;
	}
	TRY(stack_is_at_start_up(v, stack, &at_start_up));
	TRY(locate_level(v, stack, 0, &root));
	at_start_up |=
		stack.nuser > 1 && root->unnamed && str_starts(location_dso(root), "libc.so");
	out->broken_chain = !at_start_up && !rules->outermost &&
			    (out->strays || !keeps_frame_pointer(arch, rules));
	return NULL;
}

static struct error *add_level(struct stack_namer *n, struct addr_location *loc)
{
	TRY(location_need_frames(loc, n->inlined));
	buf_put_str(&n->frames, loc->frames);
	buf_put_str(&n->dsos, loc->dsos);
	if (n->lines) {
		TRY(location_need_srcs(loc));
		buf_put_str(&n->srcs, loc->srcs);
	}
	return NULL;
}

/* How many of its outer callers @stack has in common with the last. Those are known code. */
static size_t count_shared(const struct stack_namer *n, const struct process_view *v,
			   struct callchain stack)
{
	size_t count = 0;

	if (!same_code(&n->version, &v->version))
		return 0;
	while (count < n->callers.len && count + 1 < stack.nuser &&
	       n->callers.items[count].addr == stack.addrs.at[count])
		count++;
	return count;
}

static struct error *keep_caller(struct stack_namer *n, uint64_t addr,
				 const struct stack_names *names)
{
	struct named_caller caller = {
		.addr = addr,
		.frames = n->frames.len,
		.dsos = n->dsos.len,
		.srcs = n->srcs.len,
		.unnamed = names->unnamed,
		.lacking = names->lacking,
	};

	return vec_push(&n->callers, caller) ? NULL : error_nomem();
}

static void go_back_to(struct stack_namer *n, size_t callers, struct stack_names *names)
{
	struct named_caller last =
		callers ? n->callers.items[callers - 1] : (struct named_caller){ 0 };

	n->callers.len = callers;
	n->frames.len = last.frames;
	n->dsos.len = last.dsos;
	n->srcs.len = last.srcs;
	names->unnamed = last.unnamed;
	names->lacking = last.lacking;
}

static struct error *look_up(struct stack_namer *n, struct process_view *v, struct callchain stack,
			     struct stack_names *out)
{
	go_back_to(n, count_shared(n, v, stack), out);
	n->version = v->version;
	for (size_t i = n->callers.len; i < stack.addrs.len; i++) {
		struct addr_location *loc;

		TRY(locate_level(v, stack, i, &loc));
		TRY(add_level(n, loc));
		out->unnamed += loc->unnamed;
		if (location_lacking(loc) && (is_exact(stack, i) || i >= START_UP_FRAMES))
			out->lacking = loc->module;
		out->sym = loc->innermost;
		out->dso = location_dso(loc);
		if (i + 1 < stack.nuser)
			TRY(keep_caller(n, stack.addrs.at[i], out));
	}
	if (str_count(buf_str(&n->srcs), '\0') < n->srcs.len)
		TRY(keep_list(n, &n->srcs, &out->srcs));
	TRY(keep_list(n, &n->frames, &out->frames));
	return keep_list(n, &n->dsos, &out->dsos);
}

/* NULL when memory runs out. A new entry has no `ptr`. */
static struct strmap_entry *entry_for(struct stack_namer *n, const struct process_view *v,
				      struct callchain stack, const struct arch *walked)
{
	const uintptr_t traits[] = { stack.nuser, stack.kdepth, (uintptr_t)walked };

	buf_clear(&n->key);
	buf_put_str(&n->key, STRMAP_KEY(v->version));
	buf_put_str(&n->key, STRMAP_KEY(traits));
	buf_add(&n->key, stack.addrs.at, stack.addrs.len * sizeof(*stack.addrs.at));
	return n->key.failed ? NULL : strmap_intern(&n->stacks, buf_str(&n->key), NULL);
}

static struct error *remember(struct stack_namer *n, struct process_view *v, struct callchain stack,
			      const struct arch *walked, struct strmap_entry **entry)
{
	struct stack_names *names = arena_calloc(&n->stacks.arena, 1, sizeof(*names));
	struct code_version before = v->version;
	size_t shared = count_shared(n, v, stack);

	if (!names)
		return error_nomem();
	n->bytes += sizeof(**entry) + (*entry)->key.len + sizeof(*names);
	names->strays = stack_count_strays(v, callchain_skip(stack, shared));
	names->strays += names->strays ? shared : 0;
	if (walked && stack.nuser)
		TRY(check_chain(v, stack, walked, names));
	TRY(look_up(n, v, callchain_skip(stack, names->strays), names));

	/* Only now is the version final: generated code sets a process apart from its parent. */
	if (!same_code(&before, &v->version))
		*entry = entry_for(n, v, stack, walked);
	if (!*entry)
		return error_nomem();
	(*entry)->ptr = names;
	return NULL;
}

struct error *stack_name(struct stack_namer *n, struct process_view *v, struct callchain stack,
			 const struct arch *walked, const struct stack_names **out)
{
	struct strmap_entry *entry;

	if (n->bytes > BYTES_ENOUGH) {
		strmap_clear(&n->stacks);
		strmap_clear(&n->lists);
		n->bytes = 0;
	}
	entry = entry_for(n, v, stack, walked);
	if (!entry)
		return error_nomem();
	if (!entry->ptr)
		TRY(remember(n, v, stack, walked, &entry));
	*out = entry->ptr;
	return NULL;
}

void stack_namer_release(struct stack_namer *n)
{
	strmap_release(&n->stacks);
	strmap_release(&n->lists);
	vec_release(&n->callers);
	buf_release(&n->key);
	buf_release(&n->frames);
	buf_release(&n->dsos);
	buf_release(&n->srcs);
}
