#include "capture/stack-copy.h"

#include <sys/auxv.h>

enum { WORD = sizeof(uint64_t), SMALLEST_PAGE = 4096 };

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

void stack_copy_trim(struct record *sample)
{
	struct str copy = record_str(sample, F_USTACK);
	struct stack_bytes s = { .bytes = copy.ptr, .start = record_stack_pointer(sample) };
	size_t entry;

	s.end = s.start + copy.len;
	if (copy.len < 3 * WORD || s.start % WORD || s.end % SMALLEST_PAGE ||
	    word_at(&s, copy.len / WORD - 1))
		return;
	entry = find_random_entry(&s);
	if (entry)
		record_set_str(sample, F_USTACK, (struct str){ copy.ptr, entry * WORD });
}
