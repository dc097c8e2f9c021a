#include "symbols/stacks.h"

#define BYTES_ENOUGH (6 * MIB)

/* The C library's start-up code is at the root of every stack, and nobody misses its names. */
enum { START_UP_FRAMES = 3 };

struct named_stack {
	struct stack_names names;
	struct view_key key;
	size_t nuser;
};

void stack_namer_release(struct stack_namer *n)
{
	idmap_release(&n->recent);
	idmap_release(&n->lists);
	arena_release(&n->arena);
	buf_release(&n->frames);
	buf_release(&n->dsos);
}

static struct error *keep_list(struct stack_namer *n, struct buf *list, struct digest *out)
{
	struct str *copy;

	TRY(buf_error(list));
	*out = digest_of((struct str){ list->data, list->len });
	copy = idmap_get(&n->lists, out->hash);
	if (!copy) {
		copy = arena_alloc(&n->arena, sizeof(*copy) + list->len);
		if (!copy || !idmap_put(&n->lists, out->hash, copy))
			return error_nomem();
		*copy = (struct str){ memcpy(copy + 1, list->data, list->len), list->len };
		n->bytes += sizeof(*copy) + list->len;
	}
	out->of = *copy;
	return NULL;
}

static struct error *look_up(struct stack_namer *n, struct view *v, struct stack stack,
			     bool inlined, struct stack_names *out)
{
	buf_clear(&n->frames);
	buf_clear(&n->dsos);
	*out = (struct stack_names){ .leaf = stack_leaf(stack) };
	for (size_t i = 0; i < stack.addrs.len; i++) {
		bool exact = i + 1 == stack.addrs.len || i + 1 == stack.nuser;
		struct site *site;

		/* A call may be the last instruction of its function, or of its inlined range. */
		TRY(view_site(v, stack.addrs.at[i] - !exact, &site));
		if (site->kernel && i < stack.nuser)
			site = symbolizer_nowhere(v->symbolizer);
		TRY(site_need_frames(site, inlined));
		buf_put_str(&n->frames, site->frames);
		buf_put_str(&n->dsos, site->dsos);
		out->unnamed += site->unnamed;
		if (site_lacking(site) && (exact || i >= START_UP_FRAMES))
			out->lacking = site->module;
		out->sym = site->innermost;
		out->dso = site_dso(site);
	}
	TRY(keep_list(n, &n->frames, &out->frames));
	return keep_list(n, &n->dsos, &out->dsos);
}

static struct error *remember(struct stack_namer *n, struct view *v, struct stack stack,
			      bool inlined, uint64_t hash, const struct stack_names **out)
{
	struct named_stack *named;

	if (n->bytes > BYTES_ENOUGH) {
		idmap_release(&n->recent);
		idmap_release(&n->lists);
		arena_clear(&n->arena);
		n->bytes = 0;
	}
	named = arena_alloc(&n->arena, sizeof(*named));
	if (!named)
		return error_nomem();
	n->bytes += sizeof(*named);
	TRY(look_up(n, v, stack, inlined, &named->names));

	/* Only now is the key final: generated code sets a process apart from its parent. */
	named->key = v->key;
	named->nuser = stack.nuser;
	*out = &named->names;
	return idmap_put(&n->recent, hash, named) ? NULL : error_nomem();
}

struct error *stack_name(struct stack_namer *n, struct view *v, struct stack stack, bool inlined,
			 const struct stack_names **out)
{
	uint64_t hash = stack.hash + v->key.space;
	const struct named_stack *named = idmap_get(&n->recent, hash);

	if (!named || named->nuser != stack.nuser || memcmp(&named->key, &v->key, sizeof(v->key)))
		return remember(n, v, stack, inlined, hash, out);
	*out = &named->names;
	return NULL;
}
