#pragma once

#define INLINE inline __attribute__((always_inline))

extern volatile int shared;

__attribute__((cold)) void complain(int x);

static INLINE int innermost(int x)
{
	shared = shared * 3 + x;
	return shared;
}
