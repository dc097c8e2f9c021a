#include "symbols/stacks.h"

#define BYTES_ENOUGH (6 * MIB)

/* The C library's start-up code is at the root of every stack, and nobody misses its names. */
enum { START_UP_FRAMES = 3 };

struct named_stack {
	uint64_t hash;
	struct lookup_key key;
	size_t nuser;
	struct stack_names names;
};

static struct error *keep_list(struct stack_namer *n, struct buf *list, struct digest *out)
{
	uint64_t hash = hash_bytes(list->data, list->len);
	struct digest *copy = idmap_get(&n->lists, hash);

	TRY(buf_error(list));
	if (!copy) {
		copy = arena_alloc(&n->arena, sizeof(*copy) + list->len);
		if (!copy || !idmap_put(&n->lists, hash, copy))
			return error_nomem();
		*copy = (struct digest){ { memcpy(copy + 1, list->data, list->len), list->len },
					 hash,
					 n->lists.len };
		n->bytes += sizeof(*copy) + list->len;
	}
	*out = *copy;
	return NULL;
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

static struct error *look_up(struct stack_namer *n, struct lookup *v, const struct callchain *stack,
			     bool inlined, struct stack_names *out)
{
	buf_clear(&n->frames);
	buf_clear(&n->dsos);
	*out = (struct stack_names){ .leaf = stack_leaf(*stack) };
	for (size_t i = 0; i < stack->addrs.len; i++)
		__builtin_prefetch(lookup_slot(v, address_at(stack, i)));
	for (size_t i = 0; i < stack->addrs.len; i++) {
		struct addr_location *loc;

		TRY(lookup_location(v, address_at(stack, i), &loc));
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

static void forget(struct stack_namer *n)
{
	idmap_release(&n->recent);
	idmap_release(&n->lists);
	vec_release(&n->hinted);
	arena_clear(&n->arena);
	n->bytes = 0;
}

void stack_namer_release(struct stack_namer *n)
{
	forget(n);
	arena_release(&n->arena);
	buf_release(&n->frames);
	buf_release(&n->dsos);
}

static struct error *remember(struct stack_namer *n, struct lookup *v,
			      const struct callchain *stack, bool inlined, struct named_stack **out)
{
	struct named_stack *named;

	if (n->bytes > BYTES_ENOUGH)
		forget(n);
	*out = named = arena_alloc(&n->arena, sizeof(*named));
	if (!named)
		return error_nomem();
	n->bytes += sizeof(*named);
	TRY(look_up(n, v, stack, inlined, &named->names));

	/* Only now is the key final: generated code sets a process apart from its parent. */
	named->key = v->key;
	named->hash = stack->hash;
	named->nuser = stack->nuser;
	return NULL;
}

static inline bool is_about(const struct named_stack *named, const struct lookup *v,
			    const struct callchain *stack)
{
	return named && named->hash == stack->hash && named->nuser == stack->nuser &&
	       !memcmp(&named->key, &v->key, sizeof(v->key));
}

static inline struct named_stack *hinted_stack(const struct stack_namer *n, size_t hint)
{
	return hint < n->hinted.len ? n->hinted.items[hint] : NULL;
}

/* Only stacks without a hint, or that share one, need the hash table. */
static NOINLINE struct error *find_or_add(struct stack_namer *n, struct lookup *v,
					  const struct callchain *stack, bool inlined,
					  const struct stack_names **out)
{
	bool by_hash = !stack->hint || hinted_stack(n, stack->hint);
	struct named_stack *named =
		by_hash ? idmap_get(&n->recent, stack->hash + v->key.space) : NULL;

	if (!is_about(named, v, stack)) {
		TRY(remember(n, v, stack, inlined, &named));
		if (by_hash && !idmap_put(&n->recent, stack->hash + v->key.space, named))
			return error_nomem();
	}
	if (!vec_reach(&n->hinted, stack->hint))
		return error_nomem();
	n->hinted.items[stack->hint] = named;
	*out = &named->names;
	return NULL;
}

struct error *stack_name(struct stack_namer *n, struct lookup *v, const struct callchain *stack,
			 bool inlined, const struct stack_names **out)
{
	const struct named_stack *named = hinted_stack(n, stack->hint);

	if (!is_about(named, v, stack))
		return find_or_add(n, v, stack, inlined, out);
	*out = &named->names;
	return NULL;
}

void stack_expect(const struct stack_namer *n, size_t hint)
{
	const struct named_stack *named = hinted_stack(n, hint);

	if (named)
		prefetch(named, sizeof(*named));
}
