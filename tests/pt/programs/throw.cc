// An exception that passes a destructor, a handler of another type and a rethrow.
#if __has_attribute(noipa)
#define APART __attribute__((noipa))
#else
#define APART __attribute__((noinline))
#endif

static volatile int sink;

struct guard {
	APART ~guard()
	{
		sink = sink + 1;
	}
};

APART static void thrower(int depth)
{
	if (!depth)
		throw 1;
	thrower(depth - 1);
	sink = 0;
}

APART static void cleaner()
{
	guard g;

	try {
		thrower(2);
	} catch (char) {
		sink = 2;
	}
}

APART static void rethrower()
{
	try {
		cleaner();
	} catch (int) {
		throw;
	}
}

int main()
{
	try {
		rethrower();
	} catch (int) {
		guard g;
		return 0;
	}
	return 1;
}
