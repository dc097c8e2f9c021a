/* One function, called NAME. Every name gives code of the same size. */

__attribute__((section("socket"))) int NAME(const unsigned *packet_length)
{
	unsigned long x = *packet_length, d = x | 3;

	for (int i = 0; i < 200; i++)
		x = x / d + x % (d + 2) + (x << 20);
	return (int)(x & 1);
}

__attribute__((section("license"))) char licence_text[] = "Dual MIT/GPL";
