/* Calls that are inlined three deep, from two files. It is looked at, and never run. */
#include "inlined.h"

static INLINE int middle(int x)
{
	int sum = 0;

	for (int i = 0; i < x; i++)
		sum += innermost(i);
	return sum;
}

static INLINE int upper(int x)
{
	if (__builtin_expect(x == 77, 0))
		complain(middle(shared));
	shared = middle(x);
	return innermost(shared);
}

__attribute__((noinline)) static int local(int x)
{
	return upper(x) + middle(x / 2);
}

int main(int argc, char **argv)
{
	return argv[0] ? local(argc) : upper(shared);
}
