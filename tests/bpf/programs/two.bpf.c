/* Two subprograms, of which `hot` does nearly all the work, and that on one line. */

static __attribute__((noinline)) unsigned long hot(unsigned long x, unsigned long d)
{
	for (int i = 0; i < 200; i++)
		x = x / d + x % (d + 2) + (x << 20); /* the hot line */
	return x;
}

static __attribute__((noinline)) unsigned long cold(unsigned long x)
{
	return x * 31 + 7;
}

static unsigned (*const get_prandom_u32)(void) = (void *)7;

__attribute__((section("socket"))) int entry(void *packet)
{
	unsigned long x = get_prandom_u32();

	return (int)(hot(cold(x), x | 3) & 1);
}

__attribute__((section("license"))) char licence_text[] = "Dual MIT/GPL";
