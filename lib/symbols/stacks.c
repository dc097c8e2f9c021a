#include "symbols/stacks.h"

/* Few stacks repeat as a whole, but the calls that lead to the leaf do. */
#define CALLERS_ENOUGH (2 * MIB)

void stack_namer_release(struct stack_namer *n)
{
	table_release(&n->callers);
	buf_release(&n->key);
	buf_release(&n->frames);
	buf_release(&n->dsos);
}

static struct error *add_frame(struct stack_namer *n, struct view *v, const struct stack *stack,
			       size_t i, bool inlined, size_t *unnamed)
{
	bool exact = i + 1 == stack->addrs.len || i + 1 == stack->nuser;
	struct site *site;

	/* A call may be the last instruction of its function, or of its inlined range. */
	TRY(view_site(v, stack->addrs.at[i] - !exact, &site));
	if (site->kernel && i < stack->nuser)
		site = symbolizer_nowhere(v->symbolizer);
	TRY(site_need_frames(site, inlined));
	buf_put_str(&n->frames, site->frames);
	buf_put_str(&n->dsos, site->dsos);
	*unnamed += site->unnamed;
	return NULL;
}

static struct error *remember_callers(struct stack_namer *n, size_t unnamed)
{
	struct stack_names *kept;

	if (n->bytes > CALLERS_ENOUGH) {
		table_clear(&n->callers);
		n->bytes = 0;
	}
	kept = table_value(&n->callers, buf_str(&n->key), sizeof(*kept));
	if (!kept)
		return error_nomem();
	kept->frames = arena_str(&n->callers.arena, buf_str(&n->frames));
	kept->dsos = arena_str(&n->callers.arena, buf_str(&n->dsos));
	kept->unnamed = unnamed;
	n->bytes += sizeof(*kept) + n->key.len + n->frames.len + n->dsos.len;
	return kept->frames.ptr && kept->dsos.ptr ? NULL : error_nomem();
}

static struct error *add_callers(struct stack_namer *n, struct view *v, const struct stack *stack,
				 bool inlined, size_t *unnamed)
{
	size_t count = stack->addrs.len - 1;
	const struct table_entry *entry;

	buf_clear(&n->key);
	buf_add(&n->key, &v->key, sizeof(v->key));
	buf_add(&n->key, &stack->nuser, sizeof(stack->nuser));
	buf_add(&n->key, stack->addrs.at, count * sizeof(uint64_t));
	TRY(buf_error(&n->key));
	entry = table_find(&n->callers, (struct str){ n->key.data, n->key.len });
	if (entry) {
		const struct stack_names *kept = entry->ptr;

		buf_put_str(&n->frames, kept->frames);
		buf_put_str(&n->dsos, kept->dsos);
		*unnamed = kept->unnamed;
		return NULL;
	}
	for (size_t i = 0; i < count; i++)
		TRY(add_frame(n, v, stack, i, inlined, unnamed));
	/* Meeting generated code may have changed the key, from one that processes share. */
	memcpy(n->key.data, &v->key, sizeof(v->key));
	return remember_callers(n, *unnamed);
}

struct error *stack_name(struct stack_namer *n, struct view *v, struct stack stack, bool inlined,
			 struct stack_names *out)
{
	buf_clear(&n->frames);
	buf_clear(&n->dsos);
	out->unnamed = 0;
	if (stack.addrs.len > 1)
		TRY(add_callers(n, v, &stack, inlined, &out->unnamed));
	TRY(add_frame(n, v, &stack, stack.addrs.len - 1, inlined, &out->unnamed));
	out->frames = (struct str){ n->frames.data, n->frames.len };
	out->dsos = (struct str){ n->dsos.data, n->dsos.len };
	return unlikely(n->frames.failed || n->dsos.failed) ? error_nomem() : NULL;
}
