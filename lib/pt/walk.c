#include "pt/walk.h"

#define ALWAYS_INLINE inline __attribute__((always_inline))

enum {
	STEPS_ENOUGH = 1 << 16,
	DIRECT_BLOCKS_MAX = 1 << 16, /* in a row, with no word from the trace */
};

/* Writing steps down. */

static inline void put_step(struct walk *w, struct step step)
{
	if (unlikely(!vec_push(&w->steps, step)))
		w->out_of_memory = true;
}

static void put_count(struct walk *w)
{
	if (w->retired)
		put_step(w, (struct step){ .kind = STEP_COUNT, .target = w->retired });
	w->retired = 0;
}

/* Follows a change of time, or from the context number @before. */
static void put_when(struct walk *w, size_t before)
{
	put_count(w);
	if (w->steps.len && vec_last(&w->steps).kind == STEP_WHEN)
		w->steps.len--;
	put_step(w, (struct step){ .kind = STEP_WHEN, .ip = w->who.time, .target = w->who.index });
	if (w->who.index != before) {
		w->block = NULL;
		w->window.len = w->last_window.len = 0;
		for (size_t i = 0; i < RETURNS_KEPT; i++)
			w->returns[i].call = NULL;
	}
}

static void go_astray(struct walk *w, enum gap_reason reason)
{
	put_count(w);
	put_step(w, (struct step){ .kind = STEP_GAP,
				   .ip = w->state == TRACING_ON ? w->ip : 0,
				   .target = w->stretch->offset + w->packets.at,
				   .count = (uint8_t)reason });
	w->out_of_memory |= reason == GAP_NO_MEMORY;
	w->state = TRACING_ASTRAY;
	w->diverted = STEP_PLAIN;
	w->depth = 0;
}

/* Finding blocks. */

static void reattribute(struct walk *w)
{
	size_t before = w->who.index;

	attribute_by_place(&w->who, w->ip);
	if (w->who.index != before)
		put_when(w, before);
}

static enum gap_reason find_window(struct walk *w)
{
	struct window other = w->last_window;

	w->last_window = w->window;
	w->window = other;
	if (window_holds(&w->window, w->ip))
		return GAP_NONE;
	reattribute(w);
	return graph_window(w->rules->graph, attribution_context(&w->who), w->ip, &w->window);
}

static enum gap_reason find_block(struct walk *w)
{
	uint64_t vaddr = w->ip - w->window.bias;
	struct memo_slot *memo = &w->memo->slots[hash_u64(vaddr) % BLOCK_MEMO_SIZE];
	enum gap_reason reason;

	if (likely(memo->vaddr == vaddr && memo->code == w->window.code &&
		   memo->block->bits == w->bits)) {
		w->block = memo->block;
		return GAP_NONE;
	}
	reason = graph_block(w->rules->graph, &w->window, w->ip, w->bits, &w->block);
	if (!reason)
		*memo = (struct memo_slot){ w->window.code, vaddr, w->block };
	return reason;
}

/* Not until code must have run: an address that is left at once needs none. */
static const struct block *look_up(struct walk *w)
{
	enum gap_reason reason = GAP_NONE;

	if (unlikely(w->fresh)) {
		reattribute(w);
		put_step(w, (struct step){ .kind = STEP_RESUME, .ip = w->ip });
		w->fresh = false;
	}
	if (!window_holds(&w->window, w->ip))
		reason = find_window(w);
	if (likely(!reason))
		reason = find_block(w);
	if (unlikely(reason))
		go_astray(w, reason);
	return w->block;
}

/* The block at the current address, or NULL after a gap. */
static inline const struct block *here(struct walk *w)
{
	return likely(w->block) ? w->block : look_up(w);
}

/* Moving through them. */

static inline void jump(struct walk *w, uint64_t ip)
{
	w->ip = ip;
	w->block = NULL;
}

static inline void retire(struct walk *w, const struct block *b, unsigned count,
			  enum step_kind kind, uint64_t target)
{
	w->retired += count;
	if (w->wanted & STEP_BIT(kind))
		put_step(w, (struct step){ w->ip, target, b, (uint8_t)kind, (uint8_t)count });
}

static inline void push_return(struct walk *w, const struct block *call)
{
	w->returns[++w->top % RETURNS_KEPT] = (struct pending_return){ w->ip + call->size, call };
	w->depth += w->depth < RETURNS_KEPT;
}

/* NULL if the call was not seen. */
static inline const struct pending_return *pop_return(struct walk *w)
{
	if (!w->depth)
		return NULL;
	w->depth--;
	return &w->returns[w->top-- % RETURNS_KEPT];
}

static inline uint64_t direct_target(const struct walk *w, const struct block *b, bool taken)
{
	return w->ip + b->size + (uint64_t)(b->displacement & -(int64_t)taken);
}

static void link_block(struct walk *w, const struct block *from, bool taken)
{
	/* A failure is met again, and reported, if the walk gets that far. */
	if (!find_block(w))
		atomic_store_explicit(&((struct block *)from)->next[taken], w->block,
				      memory_order_release);
}

/* Goes to @target, which is where @from leads. */
static inline void take_link(struct walk *w, const struct block *from, bool taken, uint64_t target)
{
	jump(w, target);
	if (unlikely(!from || !window_holds(&w->window, target)))
		return;
	w->block = atomic_load_explicit(&from->next[taken], memory_order_acquire);
	if (unlikely(!w->block))
		link_block(w, from, taken);
}

/* Executes @b, and goes where the code says. */
static inline void follow(struct walk *w, const struct block *b, bool taken)
{
	uint64_t target = direct_target(w, b, taken);

	retire(w, b, b->count, b->kind * taken, target);
	take_link(w, b, taken, target);
}

static inline bool needs_trace(const struct block *b)
{
	return b->kind >= STEP_CONDITIONAL;
}

/* Where a walk through direct branches stops before it needs the trace. */
struct goal {
	uint64_t inside; /* at the block that holds this address */
	uint64_t exit;	 /* at the branch to this one */
};

static inline bool is_goal(const struct walk *w, const struct block *b, struct goal goal)
{
	return (goal.inside && goal.inside - w->ip < b->size) ||
	       (goal.exit && b->kind != STEP_PLAIN && direct_target(w, b, true) == goal.exit);
}

/* Runs up to a block that needs the trace or is the @goal. NULL at a gap, or at `inside` itself. */
static ALWAYS_INLINE const struct block *run(struct walk *w, struct goal goal)
{
	uint64_t anchor = 0;

	for (unsigned n = 1;; n++) {
		const struct block *b = goal.inside && w->ip == goal.inside ? NULL : here(w);

		if (unlikely(!b) || likely(needs_trace(b)) || is_goal(w, b, goal))
			return b;

		/* Brent's test for a cycle, which nothing but an interrupt could end. */
		if (unlikely(w->ip == anchor || n > DIRECT_BLOCKS_MAX)) {
			go_astray(w, GAP_ENDLESS);
			return NULL;
		}
		if (!(n & (n - 1)))
			anchor = w->ip;
		if (b->kind == STEP_CALL)
			push_return(w, b);
		follow(w, b, b->kind != STEP_PLAIN);
	}
}

/* Executes all of @b but its last instruction, which the trace contradicts. */
static void stumble(struct walk *w, const struct block *b, enum gap_reason reason)
{
	retire(w, b, b->count - 1U, STEP_PLAIN, 0);
	jump(w, w->ip + block_offset(b, b->count - 1U));
	go_astray(w, reason);
}

/* Executes the first instructions of @b, if that is a way to @ip. */
static bool enter_block(struct walk *w, const struct block *b, uint64_t ip)
{
	unsigned count = 0;
	uint64_t at = w->ip;

	while (at != ip && count < b->count)
		at += b->lengths[count++];
	if (count == b->count)
		return false;
	retire(w, b, count, STEP_PLAIN, 0);
	jump(w, ip);
	return true;
}

/* Runs until @ip is next. Returns the block that is in the way, if there is one. */
static const struct block *run_to(struct walk *w, uint64_t ip)
{
	const struct block *b = run(w, (struct goal){ .inside = ip });

	return b && !enter_block(w, b, ip) ? b : NULL;
}

/* Executes @b, whose last instruction went to the @target of a TIP. */
static inline void leap(struct walk *w, const struct block *b, uint64_t target)
{
	if (b->kind == STEP_INDIRECT_CALL)
		push_return(w, b);
	else if (b->kind == STEP_RETURN)
		pop_return(w);
	retire(w, b, b->count, b->kind, target);
	jump(w, target);
	w->bits = w->packets.bits;
}

/* Obeying the cues. */

static void resume(struct walk *w, uint64_t ip)
{
	w->state = ip ? TRACING_ON : TRACING_OFF;
	w->bits = w->packets.bits;
	w->diverted = STEP_PLAIN;
	w->fresh = true;
	jump(w, ip);
}

static void pause_at(struct walk *w, uint64_t ip)
{
	if (w->state == TRACING_ASTRAY) {
		attribute_pause(&w->who, 0);
	} else if (w->state == TRACING_ON && !w->fresh) {
		put_step(w, (struct step){ .kind = STEP_PAUSE, .ip = ip });
		attribute_pause(&w->who, ip);
	}
	w->state = TRACING_OFF;
	w->diverted = STEP_PLAIN;
}

/* Some CPUs hold a TIP back until the TNT with the branches after it is full. */
static void take_deferred_tip(struct walk *w, const struct block *b)
{
	struct packets before = w->packets;
	struct cue cue;

	do
		packets_next(&w->packets, &cue);
	while (cue.type == CUE_TIME);
	if (cue.type == CUE_TIP && cue.value) {
		leap(w, b, cue.value);
		return;
	}
	w->packets = before;
	stumble(w, b, cue.type == CUE_OVERFLOW ? GAP_OVERFLOW : GAP_MISMATCH);
}

static inline void take_compressed_return(struct walk *w, const struct block *b, bool taken)
{
	const struct pending_return *to = taken ? pop_return(w) : NULL;

	if (unlikely(!to)) {
		stumble(w, b, taken ? GAP_UNSEEN_CALL : GAP_MISMATCH);
		return;
	}
	retire(w, b, b->count, STEP_RETURN, to->ip);
	take_link(w, to->call, false, to->ip);
}

static inline void on_tnt(struct walk *w, uint64_t bits, unsigned left)
{
	while (left && w->state == TRACING_ON) {
		const struct block *b = run(w, (struct goal){ 0 });

		if (unlikely(!b))
			break;
		if (likely(b->kind == STEP_CONDITIONAL))
			follow(w, b, bits >> --left & 1);
		else if (b->kind == STEP_RETURN)
			take_compressed_return(w, b, bits >> --left & 1);
		else
			take_deferred_tip(w, b);
	}
}

/* After a gap, may the walk go on from a TIP to @ip? */
static bool is_foothold(const struct walk *w, uint64_t ip)
{
	const struct context *c = attribution_context(&w->who);

	if (w->state == TRACING_OVERFLOWED) /* SKD010: the FUP after an OVF may be missing */
		return w->rules->setup->errata.skd010 || w->rules->salvage;
	return w->state == TRACING_ASTRAY &&
	       (w->rules->salvage || context_is_kernel(c, w->ip) != context_is_kernel(c, ip));
}

static void on_tip(struct walk *w, uint64_t target)
{
	const struct block *b;

	if (unlikely(w->diverted) && target) {
		put_step(w, (struct step){
				    .kind = (uint8_t)w->diverted, .ip = w->ip, .target = target });
		w->diverted = STEP_PLAIN;
		w->bits = w->packets.bits;
		jump(w, target);
		return;
	}
	b = w->state == TRACING_ON ? run(w, (struct goal){ 0 }) : NULL;
	if (likely(b && b->kind != STEP_CONDITIONAL && target))
		leap(w, b, target);
	else if (b)
		stumble(w, b, GAP_MISMATCH);
	else if (w->state == TRACING_OFF)
		go_astray(w, GAP_BAD_PACKET);
	if (unlikely(w->state != TRACING_ON) && target && is_foothold(w, target))
		resume(w, target);
}

static void on_fup(struct walk *w, const struct cue *cue)
{
	const struct block *obstacle;

	if (w->state == TRACING_OVERFLOWED) {
		resume(w, cue->value);
		return;
	}
	if (w->state == TRACING_OFF || !cue->value)
		return;
	obstacle = w->state == TRACING_ON ? run_to(w, cue->value) : NULL;

	/* BDM64: the last branch before an abort may be reported wrongly. */
	if (obstacle && !(cue->abort && w->rules->setup->errata.bdm64))
		stumble(w, obstacle, GAP_MISMATCH);
	if (w->state != TRACING_ON)
		resume(w, cue->value);
	jump(w, cue->value);
	w->diverted = cue->abort ? STEP_ABORT : STEP_INTERRUPT;
}

/* SKD022: a VM entry that stops tracing may look as if it had been interrupted. */
static bool is_at_vm_entry(struct walk *w)
{
	if (!w->rules->setup->errata.skd022)
		return false;
	if (!window_holds(&w->window, w->ip) &&
	    graph_window(w->rules->graph, attribution_context(&w->who), w->ip, &w->window))
		return false;
	return !find_block(w) && w->block->kind == STEP_VM_ENTRY && w->block->count == 1;
}

static void on_pgd(struct walk *w, uint64_t target)
{
	const struct block *b = NULL;
	uint64_t next = w->ip;

	if (w->state == TRACING_ON && (!w->diverted || is_at_vm_entry(w)))
		b = run(w, (struct goal){ .exit = target });
	if (b) {
		bool falls = b->kind == STEP_CONDITIONAL && target == w->ip + b->size;

		if (b->kind == STEP_RETURN)
			pop_return(w);
		retire(w, b, b->count, falls ? STEP_PLAIN : b->kind, target);
		next = b->kind == STEP_FAR_CALL ? w->ip + b->size : 0;
	}
	pause_at(w, next);
}

static void on_pge(struct walk *w, uint64_t ip)
{
	size_t before = w->who.index;

	/* BDM70, APL12: a FUP may have claimed that tracing was on, but nothing ran. */
	if (w->state == TRACING_ON && !w->fresh)
		go_astray(w, GAP_BAD_PACKET);
	attribute_by_time(&w->who, 0);
	put_when(w, before);
	resume(w, ip);
}

static void on_psb(struct walk *w, const struct cue *cue)
{
	const struct block *obstacle = NULL;
	size_t before;

	if (w->state == TRACING_ON && cue->value)
		obstacle = run_to(w, cue->value);
	else if (w->state == TRACING_ON && !w->fresh && !cue->broken)
		go_astray(w, GAP_LOST);
	if (obstacle)
		stumble(w, obstacle, GAP_MISMATCH);
	pause_at(w, w->ip);
	if (w->packets.at >= w->stretch->len)
		return;

	before = w->who.index;
	attribute_afresh(&w->who);
	put_when(w, before);
	w->depth = 0;
	resume(w, cue->value);
}

static void on_time(struct walk *w)
{
	size_t before = w->who.index;

	attribute_by_time(&w->who, w->state == TRACING_ON && !w->fresh ? w->ip : 0);
	put_when(w, before);
}

static void on_rare_cue(struct walk *w, const struct cue *cue)
{
	switch (cue->type) {
	case CUE_TNT: /* while tracing is off; a newline that was added to the file reads as one */
		if (w->packets.pos < w->stretch->bytes.len)
			go_astray(w, GAP_BAD_PACKET);
		break;
	case CUE_BAD:
		go_astray(w, GAP_BAD_PACKET);
		break;
	case CUE_FUP:
		on_fup(w, cue);
		break;
	case CUE_PGE:
		on_pge(w, cue->value);
		break;
	case CUE_PGD:
		on_pgd(w, cue->value);
		break;
	case CUE_PSB:
		on_psb(w, cue);
		break;
	case CUE_TIME:
		on_time(w);
		break;
	case CUE_OVERFLOW:
		go_astray(w, GAP_OVERFLOW);
		w->state = TRACING_OVERFLOWED;
		break;
	default:
		break;
	}
	w->done = cue->type == CUE_END || w->packets.at >= w->stretch->len;
}

struct error *walk_start(struct walk *w, const struct walk_rules *rules,
			 const struct stretch *stretch)
{
	struct str bytes = { stretch->bytes.data, stretch->bytes.len };

	packets_close(&w->packets);
	memset(&w->done, 0, sizeof(*w) - offsetof(struct walk, done));
	w->rules = rules;
	w->stretch = stretch;
	w->wanted = rules->wanted;
	w->who = (struct attribution){ .contexts = &stretch->contexts, .packets = &w->packets };
	return packets_open(&w->packets, rules->setup, bytes, stretch->tsc_near);
}

void walk_on(struct walk *w, struct block_memo *memo)
{
	struct cue cue;

	w->memo = memo;
	w->steps.len = 0;
	while (!w->done && !w->out_of_memory && w->steps.len < STEPS_ENOUGH) {
		packets_next(&w->packets, &cue);
		if (likely(cue.type == CUE_TNT && w->state != TRACING_OFF))
			on_tnt(w, cue.value, cue.count);
		else if (cue.type == CUE_TIP)
			on_tip(w, cue.value);
		else
			on_rare_cue(w, &cue);
	}
	put_count(w);
	if (w->done && w->stretch->loss_follows)
		go_astray(w, GAP_LOST);
}

void walk_release(struct walk *w)
{
	packets_close(&w->packets);
	vec_release(&w->steps);
}
