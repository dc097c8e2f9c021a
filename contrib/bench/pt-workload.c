/* Sorts, formats and parses for about 100,000 instructions, with one thread and no vDSO. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORDS = 80, WORD_SIZE = 16 };

static int compare(const void *a, const void *b)
{
	return strcmp(a, b);
}

int main(void)
{
	static char words[WORDS][WORD_SIZE];
	unsigned long sum = 0;
	unsigned seed = 1;

	for (int i = 0; i < WORDS; i++) {
		seed = seed * 1103515245 + 12345;
		snprintf(words[i], WORD_SIZE, "%u", seed >> 8);
	}
	qsort(words, WORDS, WORD_SIZE, compare);
	for (int i = 0; i < WORDS; i++)
		sum += strtoul(words[i], NULL, 10);
	return !sum;
}
