/*
 * Go that calls C. The C code runs on the thread's own stack, and is free to use the frame
 * pointer for anything, so nothing in its samples need lead back to the goroutine. Once such
 * a sample has been seen, a watcher reads the goroutine's frames. For x86-64.
 */
#include <pthread.h>

#include "capture/runtime/found-stacks.h"
#include "capture/runtime/runtime.h"
#include "capture/runtime/watchers.h"
#include "symbols/runtime/go-table.h"

enum { WORD = sizeof(uint64_t), DEPTH_MAX = 1024 };

/* A goroutine starts with the bounds of its stack. */
enum { STACK_LOW = 0, STACK_HIGH = WORD };

/* Above its return address asmcgocall keeps the depth of that stack, and then the goroutine. */
static const size_t depth_offsets[] = { WORD, 6 * (size_t)WORD /* up to Go 1.21 */ };

struct cgo_program {
	struct guest *guest;
	struct remote_file file;
	struct go_table table;
	struct go_function gate; /* runtime.asmcgocall */
	struct watch watch;	 /* it has no look() until it is in use */

	pthread_mutex_t lock; /* for the rest */
	struct found_stacks found;
	uint64_t callers[DEPTH_MAX];
};

/* The offset in @copy of the first word that returns to the gate, or its length. */
static size_t find_gate(const struct cgo_program *p, struct str copy)
{
	size_t at = 0;

	while (at < copy.len && field_at(copy, at, WORD) - p->file.bias - p->gate.start >=
					p->gate.end - p->gate.start)
		at += WORD;
	return at;
}

/* The stack pointer that the goroutine had in the gate, or 0. */
static uint64_t goroutine_sp(struct remote_pages *pages, struct str copy, size_t gate_at)
{
	for (size_t i = 0; i < ARRAY_SIZE(depth_offsets); i++) {
		uint64_t depth = field_at(copy, gate_at + depth_offsets[i], WORD);
		uint64_t goroutine = field_at(copy, gate_at + depth_offsets[i] + WORD, WORD);
		uint64_t high = remote_pages_uint(pages, goroutine + STACK_HIGH, WORD);
		uint64_t size = high - remote_pages_uint(pages, goroutine + STACK_LOW, WORD);

		if (depth && depth < size && !(size & (size - 1)))
			return high - depth;
	}
	return 0;
}

/* Fills `callers`, the innermost first. Returns how many there are if they reach the root. */
static size_t walk(struct cgo_program *p, struct remote_pages *pages, uint64_t sp, uint64_t pc)
{
	struct go_function f = p->gate;

	for (size_t depth = 0; depth < DEPTH_MAX;) {
		int32_t size = go_value_at(&p->table, &f, GO_FRAME_SIZE, pc - 1 - p->file.bias);

		sp += (uint64_t)size + WORD;
		pc = remote_pages_uint(pages, sp - WORD, WORD);
		if (size < 0 || !go_function_at(&p->table, pc - 1 - p->file.bias, &f))
			break;
		if (!depth && !str_ends(f.name, "cgocall"))
			break; /* the call has returned */
		p->callers[depth++] = pc - 1;
		if (f.is_root)
			return depth;
	}
	return 0;
}

static struct error *look_locked(struct cgo_program *p, const struct sighting *s, size_t gate_at)
{
	struct str copy = record_str(s->sample, F_USTACK);
	uint64_t anchor = record_stack_pointer(s->sample) + gate_at;
	uint64_t sp = goroutine_sp(s->pages, copy, gate_at);
	size_t depth = sp ? walk(p, s->pages, sp, field_at(copy, gate_at, WORD)) : 0;
	struct found_stack *found;

	if (!depth || !sighting_is_unchanged(s, anchor + WORD))
		return NULL;
	found = found_stack_new(depth);
	for (size_t i = 0; found && i < depth; i++) {
		found->words[i] = p->callers[depth - 1 - i];
		found->words[depth + i] = anchor;
	}
	return found_stacks_add(&p->found, s->sample, found);
}

/* The word may be left from an earlier call. The unwinder will tell, by the anchor. */
static struct error *look(void *ctx, const struct sighting *s)
{
	struct str copy = record_str(s->sample, F_USTACK);
	struct cgo_program *p = ctx;
	size_t gate_at = find_gate(p, copy);
	struct error *err;

	if (!s->prompt || gate_at >= copy.len)
		return NULL;
	remote_pages_reset(s->pages, (pid_t)record_i64(s->sample, F_TID));
	pthread_mutex_lock(&p->lock);
	err = look_locked(p, s, gate_at);
	pthread_mutex_unlock(&p->lock);
	return err;
}

static struct error *go_sample(void *state, struct record *sample)
{
	struct str copy = record_str(sample, F_USTACK);
	struct cgo_program *p = state;
	const struct found_stack *found;

	if (!p->watch.look) {
		if (find_gate(p, copy) >= copy.len)
			return NULL;
		p->watch = (struct watch){ look, .ctx = p };
		return watchers_add(p->guest->context->watchers, p->guest->pid, &p->watch);
	}
	pthread_mutex_lock(&p->lock);
	found = found_stacks_take(&p->found, sample);
	pthread_mutex_unlock(&p->lock);
	if (found)
		found_stack_apply(found, "go", sample);
	return NULL;
}

static void go_free(void *state)
{
	struct cgo_program *p = state;

	watchers_remove(p->guest->context->watchers, p->guest->pid, &p->watch);
	found_stacks_release(&p->found);
	elf_file_free(p->file.elf);
	free(p);
}

/* Go's own linker makes no .eh_frame, and takes no C code but the little that Go comes with. */
static bool find_program(struct cgo_program *p, const struct record *map)
{
	if (!remote_file_open(&p->file, map))
		return false;
	if (p->file.elf->machine == EM_X86_64 && elf_file_section(p->file.elf, ".eh_frame", NULL)) {
		p->table = go_table_find(p->file.elf);
		if (go_assembly_named(&p->table, "runtime.asmcgocall", &p->gate))
			return true;
	}
	elf_file_free(p->file.elf);
	return false;
}

/* Every file of every process comes here, so we remember those that are something else. */
static struct error *go_detect(struct guest *guest, const struct record *map, void **state)
{
	struct str buildid = record_str(map, F_BUILDID);
	struct runtime_context *context = guest->context;
	struct cgo_program *p;

	if (!buildid.len || strmap_find(&context->not_go, buildid) ||
	    !watchers_have_stacks(context->watchers))
		return NULL;
	p = calloc(1, sizeof(*p));
	if (p && find_program(p, map)) {
		p->guest = guest;
		pthread_mutex_init(&p->lock, NULL);
		*state = p;
		return NULL;
	}
	free(p);
	return strmap_intern(&context->not_go, buildid, NULL) ? NULL : error_nomem();
}

const struct runtime go_runtime = {
	.detect = go_detect,
	.sample = go_sample,
	.free = go_free,
};
