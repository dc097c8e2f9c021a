/* The frames of a goroutine go above the call that took its thread into C. */
#include "symbols/runtime/frames.h"

void splice_go(struct splice *s)
{
	size_t gate = 0;

	while (gate < s->native.len &&
	       s->native.items[gate].low != s->anchors.at[0] + sizeof(uint64_t))
		gate++;
	if (s->complete || gate == s->native.len)
		return;
	for (size_t i = 0; i <= gate; i++)
		splice_add(s, s->native.items[i].addr);
	for (size_t i = s->places.len; i--;)
		splice_add(s, s->places.at[i]);
	s->complete = true;
}
