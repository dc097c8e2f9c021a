/* 200,000 context switches if it has one CPU; or with an argument, 100,000 calls. */
#include <unistd.h>

enum { ROUNDS = 100000 };

int timed(int n);

/* Being weak, it is neither inlined nor reasoned about. */
__attribute__((weak)) int timed(int n)
{
	return n;
}

int main(int argc, char **argv __attribute__((unused)))
{
	int there[2], back[2], is_child;
	char byte = 0;

	for (int i = 0; argc > 1; i++)
		if (timed(i + 1) == ROUNDS)
			return 0;
	if (pipe(there) || pipe(back))
		return 1;
	is_child = !fork();
	for (int i = 0; i < ROUNDS; i++)
		if (is_child ? read(there[0], &byte, 1) < 1 || write(back[1], &byte, 1) < 1 :
			       write(there[1], &byte, 1) < 1 || read(back[0], &byte, 1) < 1)
			return 1;
	return 0;
}
