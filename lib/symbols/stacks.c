#include "symbols/stacks.h"

#include "base/hash.h"
#include "unwind/unwind.h"

#define BYTES_ENOUGH (16 * MIB)

/* The C library's start-up code is at the root of every stack, and nobody misses its names. */
enum { START_UP_FRAMES = 3 };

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

static struct error *look_up(struct stack_namer *n, struct process_view *v, struct callchain stack,
			     struct stack_names *out)
{
	buf_clear(&n->frames);
	buf_clear(&n->dsos);
	buf_clear(&n->srcs);
	for (size_t i = 0; i < stack.addrs.len; i++) {
		struct addr_location *loc;

		TRY(locate_level(v, stack, i, &loc));
		TRY(add_level(n, loc));
		out->unnamed += loc->unnamed;
		if (location_lacking(loc) && (is_exact(stack, i) || i >= START_UP_FRAMES))
			out->lacking = loc->module;
		out->sym = loc->innermost;
		out->dso = location_dso(loc);
	}
	if (str_count(buf_str(&n->srcs), '\0') < n->srcs.len)
		TRY(keep_list(n, &n->srcs, &out->srcs));
	TRY(keep_list(n, &n->frames, &out->frames));
	return keep_list(n, &n->dsos, &out->dsos);
}

/* What decides the names of a stack, besides its addresses. It has no padding. */
struct stack_context {
	struct code_version version;
	size_t depth, nuser, kdepth;
	const struct arch *walked;
};

/*
 * One block, with no key to put together, since the time goes in waiting for memory. This,
 * prefetch_lists() and the encoder's same_bytes() save 6% (C) to 18% (Go) of pbuildid's CPU time.
 */
struct known_stack {
	struct stack_names names;
	struct stack_context context;
	uint64_t addrs[];
};

static struct stack_context context_of(const struct process_view *v, struct callchain stack,
				       const struct arch *walked)
{
	return (struct stack_context){ v->version, stack.addrs.len, stack.nuser, stack.kdepth,
				       walked };
}

static uint64_t hash_stack(const struct stack_context *context, const uint64_t *addrs)
{
	const struct code_version *v = &context->version;

	return hash_bytes(addrs, context->depth * sizeof(*addrs)) +
	       (v->space ^ (uint64_t)v->jit << 32);
}

static bool is_same_stack(const struct known_stack *known, const struct stack_context *context,
			  const uint64_t *addrs)
{
	return !memcmp(&known->context, context, sizeof(*context)) &&
	       !memcmp(known->addrs, addrs, context->depth * sizeof(*addrs));
}

/* Whoever asks for names is about to read them. */
static void prefetch_lists(const struct stack_names *names)
{
	__builtin_prefetch(names->frames.ptr);
	__builtin_prefetch(names->frames.ptr + MIN(names->frames.len, 64));
	__builtin_prefetch(names->dsos.ptr);
}

static struct error *remember(struct stack_namer *n, struct process_view *v, struct callchain stack,
			      const struct arch *walked, const struct stack_names **out)
{
	size_t size = stack.addrs.len * sizeof(*stack.addrs.at);
	struct known_stack *known = arena_calloc(&n->lists.arena, 1, sizeof(*known) + size);
	struct stack_names *names;

	if (!known)
		return error_nomem();
	n->bytes += sizeof(*known) + size;
	*out = names = &known->names;
	names->strays = stack_count_strays(v, stack);
	if (walked && stack.nuser)
		TRY(check_chain(v, stack, walked, names));
	TRY(look_up(n, v, callchain_skip(stack, names->strays), names));

	/* Only now is the version final: generated code sets a process apart from its parent. */
	known->context = context_of(v, stack, walked);
	memcpy(known->addrs, stack.addrs.at, size);
	return idmap_put(&n->stacks, hash_stack(&known->context, known->addrs), known) ?
		       NULL :
		       error_nomem();
}

struct error *stack_name(struct stack_namer *n, struct process_view *v, struct callchain stack,
			 const struct arch *walked, const struct stack_names **out)
{
	struct stack_context context = context_of(v, stack, walked);
	const struct known_stack *known =
		idmap_get(&n->stacks, hash_stack(&context, stack.addrs.at));

	if (known)
		prefetch_lists(&known->names);
	if (known && is_same_stack(known, &context, stack.addrs.at)) {
		*out = &known->names;
		return NULL;
	}
	if (n->bytes > BYTES_ENOUGH) {
		idmap_release(&n->stacks);
		strmap_clear(&n->lists);
		n->bytes = 0;
	}
	return remember(n, v, stack, walked, out);
}

void stack_namer_release(struct stack_namer *n)
{
	idmap_release(&n->stacks);
	strmap_release(&n->lists);
	buf_release(&n->frames);
	buf_release(&n->dsos);
	buf_release(&n->srcs);
}
