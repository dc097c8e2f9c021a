/* Counts primes in two ways, to give a profiler something to find. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define STEP __attribute__((noinline))

/* Volatile, so that the compiler makes no special copies of the functions for them. */
static const volatile unsigned trial_limit = 3000000, sieve_limit = 40000000;

STEP static bool is_prime(unsigned n)
{
	for (unsigned d = 2; d * d <= n; d++)
		if (n % d == 0)
			return false;
	return true;
}

STEP static unsigned count_by_trial(unsigned limit)
{
	unsigned count = 0;

	for (unsigned n = 2; n < limit; n++)
		count += is_prime(n);
	return count;
}

STEP static void cross_out(bool *composite, size_t prime, size_t limit)
{
	for (size_t n = prime * prime; n < limit; n += prime)
		composite[n] = true;
}

STEP static unsigned count_by_sieve(unsigned limit)
{
	bool *composite = calloc(limit, sizeof(*composite));
	unsigned count = 0;

	if (!composite)
		exit(EXIT_FAILURE);
	for (unsigned n = 2; n < limit; n++) {
		if (composite[n])
			continue;
		cross_out(composite, n, limit);
		count++;
	}
	free(composite);
	return count;
}

int main(void)
{
	printf("%u primes by trial\n", count_by_trial(trial_limit));
	printf("%u primes by sieve\n", count_by_sieve(sieve_limit));
	return 0;
}
