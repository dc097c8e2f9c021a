/* Spends a good part of its time in a PLT stub. Build it with -fno-builtin. */
#include <ctype.h>

int main(void)
{
	volatile long sum = 0;

	for (int i = 0; i < 30000000; i++)
		sum += (toupper)(i & 0x7f);
	return 0;
}
