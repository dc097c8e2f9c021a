#include "harness/unit.h"
#include "stream/ustack-delta.h"

enum { COPY_SIZE = 8192, X86_SP_MASK = 1 << 7 };

struct ends {
	struct ustack_window writer, reader;
	struct buf wire;
};

/* Returns how many bytes it took. */
static size_t send_copy(struct ends *e, int64_t pid, uint64_t sp, struct str copy)
{
	struct record sample;
	struct cursor c;
	struct str got;

	record_init(&sample, REC_SAMPLE);
	record_set_i64(&sample, F_PID, pid);
	record_set_u64(&sample, F_REGMASK, X86_SP_MASK);
	record_set_addrs(&sample, F_REGS, &sp, 1);
	record_set_str(&sample, F_USTACK, copy);
	buf_clear(&e->wire);
	ustack_delta_encode(&e->writer, &e->wire, &sample);

	c = cursor_on(e->wire.data, e->wire.len);
	CHECK(ustack_delta_decode(&e->reader, &c, &got));
	CHECK(!c.overrun && !cursor_left(&c) && str_eq(got, copy));
	return e->wire.len;
}

static void release(struct ends *e)
{
	ustack_window_release(&e->writer);
	ustack_window_release(&e->reader);
	buf_release(&e->wire);
}

static void scramble(char *bytes, size_t len)
{
	while (len--)
		*bytes++ = (char)random();
}

TEST(a_stack_that_grew_costs_what_is_new)
{
	enum { GROWTH = 200, SP = 0x7ffc4000 };
	char stack[GROWTH + COPY_SIZE];
	struct ends e = { 0 };

	scramble(stack, sizeof(stack));
	CHECK(send_copy(&e, 1, SP, (struct str){ stack + GROWTH, COPY_SIZE }) > COPY_SIZE);
	CHECK(send_copy(&e, 1, SP - GROWTH, (struct str){ stack, COPY_SIZE }) < GROWTH + 50);
	release(&e);
}

TEST(copies_of_any_size_and_place_come_back)
{
	static char memory[140 * KIB];
	struct ends e = { 0 };

	for (int i = 0; i < 3000; i++) {
		size_t start = (size_t)random() % (70 * KIB);
		size_t len = (size_t)random() % (i % 2 ? 100 : 70 * KIB);

		scramble(memory + (size_t)random() % (sizeof(memory) - 100), 100);
		send_copy(&e, random() % 50, start, (struct str){ memory + start, len });
	}
	release(&e);
}

TEST(changes_cannot_leave_their_stretch_or_the_window)
{
	static const struct str damaged[] = {
		STR("\x01\x04\x05\x00"),		 /* keeps 5 of 4 bytes */
		STR("\x01\x04\x03\x02xy"),		 /* changes the fifth */
		STR("\x01\x04\x02\x00"),		 /* stops halfway */
		STR("\x80\x80\x80\x02\x02\x02\x00"),	 /* starts at the last byte */
		STR("\x01\x81\x80\x20\x81\x80\x20\x00"), /* is longer than any copy */
	};
	struct ustack_window window = { 0 };
	struct str got;

	for (size_t i = 0; i < ARRAY_SIZE(damaged); i++) {
		struct cursor c = cursor_on(damaged[i].ptr, damaged[i].len);

		CHECK(ustack_delta_decode(&window, &c, &got));
		CHECK(c.overrun);
	}
	ustack_window_release(&window);
}
