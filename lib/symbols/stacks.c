#include "symbols/stacks.h"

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

static bool is_exact(const struct callchain *stack, size_t level)
{
	return level + 1 == stack->addrs.len || level + 1 == stack->nuser;
}

/* A call may be the last instruction of its function, or of its inlined range. */
static uint64_t address_at(const struct callchain *stack, size_t level)
{
	return stack->addrs.at[level] - !is_exact(stack, level);
}

static struct error *look_up(struct stack_namer *n, struct process_view *v,
			     const struct callchain *stack, bool inlined, struct stack_names *out)
{
	buf_clear(&n->frames);
	buf_clear(&n->dsos);
	*out = (struct stack_names){ .leaf = stack_leaf(*stack) };
	for (size_t i = 0; i < stack->addrs.len; i++) {
		struct addr_location *loc;

		TRY(view_locate(v, address_at(stack, i), &loc));
		if (loc->kernel && i < stack->nuser)
			loc = symbolizer_nowhere(v->symbolizer);
		TRY(location_need_frames(loc, inlined));
		buf_put_str(&n->frames, loc->frames);
		buf_put_str(&n->dsos, loc->dsos);
		out->unnamed += loc->unnamed;
		if (location_lacking(loc) && (is_exact(stack, i) || i >= START_UP_FRAMES))
			out->lacking = loc->module;
		out->sym = loc->innermost;
		out->dso = location_dso(loc);
	}
	TRY(keep_list(n, &n->frames, &out->frames));
	return keep_list(n, &n->dsos, &out->dsos);
}

/* NULL when memory runs out. A new entry has no `ptr`. */
static struct strmap_entry *entry_for(struct stack_namer *n, const struct process_view *v,
				      const struct callchain *stack)
{
	buf_clear(&n->key);
	buf_add(&n->key, &v->version, sizeof(v->version));
	buf_add(&n->key, &stack->nuser, sizeof(stack->nuser));
	buf_add(&n->key, stack->addrs.at, stack->addrs.len * sizeof(*stack->addrs.at));
	return n->key.failed ? NULL : strmap_intern(&n->stacks, buf_str(&n->key), NULL);
}

static struct error *remember(struct stack_namer *n, struct process_view *v,
			      const struct callchain *stack, bool inlined,
			      struct strmap_entry **entry)
{
	struct stack_names *names = arena_alloc(&n->stacks.arena, sizeof(*names));
	struct code_version before = v->version;

	if (!names)
		return error_nomem();
	n->bytes += sizeof(**entry) + (*entry)->key.len + sizeof(*names);
	TRY(look_up(n, v, stack, inlined, names));

	/* Only now is the version final: generated code sets a process apart from its parent. */
	if (memcmp(&before, &v->version, sizeof(before)) != 0)
		*entry = entry_for(n, v, stack);
	if (!*entry)
		return error_nomem();
	(*entry)->ptr = names;
	return NULL;
}

struct error *stack_name(struct stack_namer *n, struct process_view *v,
			 const struct callchain *stack, bool inlined,
			 const struct stack_names **out)
{
	struct strmap_entry *entry;

	if (n->bytes > BYTES_ENOUGH) {
		strmap_clear(&n->stacks);
		strmap_clear(&n->lists);
		n->bytes = 0;
	}
	entry = entry_for(n, v, stack);
	if (!entry)
		return error_nomem();
	if (!entry->ptr)
		TRY(remember(n, v, stack, inlined, &entry));
	*out = entry->ptr;
	return NULL;
}

void stack_namer_release(struct stack_namer *n)
{
	strmap_release(&n->stacks);
	strmap_release(&n->lists);
	buf_release(&n->key);
	buf_release(&n->frames);
	buf_release(&n->dsos);
}
