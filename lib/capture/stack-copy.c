#include "capture/stack-copy.h"

#include <sys/auxv.h>

#include "base/hash.h"
#include "capture/proc.h"

enum { WORD = sizeof(uint64_t), SMALLEST_PAGE = 4096, PAGES_IN_A_COPY = 16 };

/* A copy of the words from the address `start` up to `end`. */
struct stack_bytes {
	const char *bytes;
	uint64_t start, end;
};

static uint64_t word_at(const struct stack_bytes *s, size_t index)
{
	uint64_t word;

	memcpy(&word, s->bytes + index * WORD, WORD);
	return word;
}

/*
 * From the top down, exec leaves: a null word, strings, padding, the auxiliary
 * vector, the environment's pointers, the arguments' pointers, and their count.
 * The vector's entry for AT_RANDOM points just above it, which no chance would
 * imitate. Returns the index of that entry, or 0.
 */
static size_t find_random_entry(const struct stack_bytes *s)
{
	enum { REACH = 32 * WORD };

	for (size_t i = (s->end - s->start) / WORD - 2; i; i--) {
		uint64_t here = s->start + i * WORD;

		if (word_at(s, i) == AT_RANDOM && word_at(s, i + 1) - here < REACH)
			return i;
	}
	return 0;
}

/* C libraries put a thread's control block at the top of its stack, and that points to itself. */
static bool ends_in_control_block(const struct stack_bytes *s)
{
	size_t words = (s->end - s->start) / WORD;

	for (size_t i = words - MIN(words, SMALLEST_PAGE / WORD); i + 2 < words; i++)
		if (word_at(s, i) == s->start + i * WORD && word_at(s, i + 2) == word_at(s, i) &&
		    word_at(s, i + 1) != word_at(s, i))
			return true;
	return false;
}

/* A read maps the shared page of zeroes, so it costs the process no memory. It may be refused. */
static void touch_pages(pid_t tid, uint64_t first)
{
	char bytes[PAGES_IN_A_COPY];
	uint64_t pages[PAGES_IN_A_COPY];

	for (size_t i = 0; i < PAGES_IN_A_COPY; i++)
		pages[i] = first + i * SMALLEST_PAGE;
	proc_memory(tid, (struct addrs){ pages, PAGES_IN_A_COPY }, 1, bytes);
}

void stack_copy_tend(struct stack_copies *copies, struct record *sample)
{
	struct str copy = record_str(sample, F_USTACK);
	struct stack_bytes s = { .bytes = copy.ptr, .start = record_stack_pointer(sample) };
	uint64_t gap, *tried;
	size_t entry = 0;

	s.end = s.start + copy.len;
	if (!s.start || s.start % WORD || (copy.len && s.end % SMALLEST_PAGE))
		return;
	if (copy.len >= 3 * WORD && !word_at(&s, copy.len / WORD - 1))
		entry = find_random_entry(&s);
	if (entry) {
		record_set_str(sample, F_USTACK, (struct str){ copy.ptr, entry * WORD });
		return;
	}
	gap = hash_u64(s.end / SMALLEST_PAGE) ^ record_u64(sample, F_PID);
	tried = &copies->tried[gap % STACK_GAPS_REMEMBERED];
	if (*tried != gap && !ends_in_control_block(&s))
		touch_pages((pid_t)record_i64(sample, F_TID), s.end);
	*tried = gap;
}
