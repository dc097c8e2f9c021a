#include <stdio.h>
#include <time.h>

static volatile unsigned long divisor = 3;

__attribute__((noinline)) unsigned long sum(unsigned long n)
{
	unsigned long total = 0;

	for (unsigned long i = 0; i < n; i++)
		total += (total + i) / divisor % divisor; /* the hot line */
	if (total == n)
		puts("a coincidence");
	return total;
}

int main(void)
{
	while (clock() < CLOCKS_PER_SEC / 4)
		sum(1000000);
	return 0;
}
