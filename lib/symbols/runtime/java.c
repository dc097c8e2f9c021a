/* A frame of the JVM's gives way to the Java methods that are anchored in it, if any are. */
#include "symbols/runtime/frames.h"

enum { WORD = sizeof(uint64_t), METHOD_BELOW_CFA = 5 * WORD };

static bool add_anchored(struct splice *s, uint64_t anchor)
{
	size_t before = s->result.len;

	for (size_t i = s->anchors.len; i--;)
		if (s->anchors.at[i] == anchor)
			splice_add(s, s->places.at[i]);
	return s->result.len > before;
}

void splice_java(struct splice *s)
{
	vec_for_each(frame, &s->native) {
		bool interpreted = str_is(frame->function, "Interpreter");

		if (!frame->generated ||
		    !add_anchored(s,
				  interpreted ? frame->high - METHOD_BELOW_CFA : frame->low - WORD))
			splice_add(s, frame->addr);
	}
}
