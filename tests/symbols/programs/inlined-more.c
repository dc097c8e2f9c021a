/* A second unit, which has some of the first one's entries. */
#include "inlined.h"

volatile int shared;

void complain(int x)
{
	while (innermost(x) > 0)
		x++;
}
