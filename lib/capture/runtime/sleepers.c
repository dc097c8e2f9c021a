#include "capture/runtime/sleepers.h"

#include "base/clock.h"
#include "base/number.h"
#include "capture/runtime/remote.h"

/* A look takes 10 microseconds, and 40 if the thread has moved. */
enum { LOOKS_PER_TURN = 24 };

enum { SLEEPS_KEPT = 8, COMPARED_MAX = 8192 };

struct seen_sleep {
	struct found_stack *stack; /* its `time` is when we looked */
	uint64_t sp, ip;
	uint64_t hash; /* of so many bytes of the native stack */
	size_t len;
	bool ended;
};

struct sleeper {
	uint64_t round;			       /* the last in which it was there */
	uint64_t arrivals;		       /* how often it had got a CPU at the last look */
	struct seen_sleep sleeps[SLEEPS_KEPT]; /* the latest first */
	struct found_stack *running;
};

static struct sleeper *intern_thread(struct sleepers *s, int64_t tid)
{
	struct sleeper *thread = idmap_value(&s->threads, (uint64_t)tid, sizeof(*thread));

	if (thread)
		thread->round = s->round;
	return thread;
}

static void free_thread(struct sleeper *thread)
{
	for (size_t i = 0; i < SLEEPS_KEPT; i++)
		free(thread->sleeps[i].stack);
	free(thread->running);
	free(thread);
}

/* They are the last two numbers of the file. False if the thread is running. */
static bool read_registers(struct sleepers *s, pid_t tid, struct seen_sleep *seen)
{
	struct str rest = proc_read(tid, "syscall", &s->text) ? buf_str(&s->text) : STR(""), word;

	while (str_word(&rest, &word)) {
		seen->sp = seen->ip;
		parse_u64(word, &seen->ip);
	}
	return seen->sp;
}

/* What we read counts only if the thread has not run meanwhile. */
static struct error *look(struct sleepers *s, pid_t tid, struct sleeper *thread)
{
	uint64_t arrivals = proc_schedstat(tid).arrivals;
	struct seen_sleep seen = { 0 };

	if (arrivals == thread->arrivals || !read_registers(s, tid, &seen))
		return NULL;
	thread->arrivals = arrivals;
	TRY(s->read(s->ctx, tid, &seen.stack));
	if (!seen.stack)
		return NULL;
	seen.stack->time = clock_now();
	seen.len = MIN(seen.stack->words[seen.stack->depth] - seen.sp, COMPARED_MAX);
	if (remote_bytes(tid, seen.sp, seen.len, &s->text))
		seen.hash = hash_bytes(s->text.data, seen.len);
	if (proc_schedstat(tid).arrivals != arrivals) {
		free(seen.stack);
		return NULL;
	}
	free(thread->sleeps[SLEEPS_KEPT - 1].stack);
	memmove(thread->sleeps + 1, thread->sleeps, sizeof(thread->sleeps) - sizeof(seen));
	thread->sleeps[0] = seen;
	return NULL;
}

/* The last wait of a thread may still be in the rings for a round after it has ended. */
static struct error *start_round(struct sleepers *s)
{
	idmap_for_each(slot, &s->threads)
		if (((struct sleeper *)slot->value)->round + 1 < s->round &&
		    !vec_push(&s->due, (pid_t)slot->key))
			return error_nomem();
	while (s->due.len)
		free_thread(idmap_remove(&s->threads, (uint64_t)s->due.items[--s->due.len]));
	s->round++;
	return proc_threads(s->pid, &s->due) ? NULL : error_nomem();
}

struct error *sleepers_turn(struct sleepers *s)
{
	if (!s->due.len)
		TRY(start_round(s));
	for (size_t looks = 0; s->due.len && looks < LOOKS_PER_TURN; looks++) {
		pid_t tid = s->due.items[--s->due.len];
		struct sleeper *thread = intern_thread(s, tid);

		TRY(thread ? look(s, tid, thread) : error_nomem());
	}
	return NULL;
}

struct error *sleepers_note_running(struct sleepers *s, const struct found_stack *found)
{
	struct sleeper *thread = intern_thread(s, found->tid);
	struct found_stack *copy = thread ? found_stack_new(found->depth) : NULL;

	if (!copy)
		return error_nomem();
	memcpy(copy, found, sizeof(*found) + found->depth * sizeof(*found->words));
	copy->apart = copy->inexact = true;
	free(thread->running);
	thread->running = copy;
	return NULL;
}

static uint64_t user_ip(const struct record *sample)
{
	struct addrs stack = record_addrs(sample, F_STACK);
	uint64_t kdepth = record_u64(sample, F_KDEPTH);

	return kdepth < stack.len ? stack.at[stack.len - 1 - kdepth] : 0;
}

/* The last that was seen before @sample, or else the first after it. */
static struct seen_sleep *find_alike(struct sleeper *thread, const struct record *sample)
{
	struct seen_sleep *found = NULL;

	for (struct seen_sleep *it = thread->sleeps; it < thread->sleeps + SLEEPS_KEPT; it++) {
		if (!it->stack || it->sp != record_stack_pointer(sample) ||
		    it->ip != user_ip(sample))
			continue;
		found = it;
		if (it->stack->time <= record_u64(sample, F_TIME))
			break;
	}
	return found;
}

static bool follows_system_call(pid_t pid, uint64_t ip)
{
	enum { X86_SYSCALL = 0x050f, ARM64_SVC_HIGH = 0xd400 };
	uint64_t last = remote_uint(pid, ip - sizeof(uint16_t), sizeof(uint16_t));

	return !last || last == X86_SYSCALL || last == ARM64_SVC_HIGH;
}

/* A sample without a `dir` is of a thread that sleeps on. */
struct error *sleepers_find(struct sleepers *s, const struct record *sample,
			    const struct found_stack **out)
{
	struct sleeper *thread = intern_thread(s, record_i64(sample, F_TID));
	struct str copy = record_str(sample, F_USTACK);
	bool ends = record_has(sample, F_DIR), later;
	struct seen_sleep *seen;

	if (!thread)
		return error_nomem();
	if (!ends || !find_alike(thread, sample))
		TRY(look(s, (pid_t)record_i64(sample, F_TID), thread));
	seen = find_alike(thread, sample);
	if (!seen) {
		*out = follows_system_call(s->pid, user_ip(sample)) ? NULL : thread->running;
		return NULL;
	}
	later = seen->stack->time > record_u64(sample, F_TIME);
	seen->stack->inexact = seen->ended || (ends && later) || copy.len < seen->len ||
			       hash_bytes(copy.ptr, seen->len) != seen->hash;
	seen->ended |= ends && !later;
	*out = seen->stack;
	return NULL;
}

void sleepers_release(struct sleepers *s)
{
	idmap_for_each(slot, &s->threads)
		free_thread(slot->value);
	idmap_release(&s->threads);
	vec_release(&s->due);
	buf_release(&s->text);
}
