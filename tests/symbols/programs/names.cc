/* Names that are hard to spell. It is looked at, and never run. */
#define FRAME __attribute__((noinline, used))
#define INLINE inline __attribute__((always_inline))

volatile int shared;

namespace shapes
{
template <class T, int N> struct Grid {
	FRAME Grid()
	{
		shared = N;
	}

	FRAME int operator()(T x) const
	{
		return cell(x) + 1;
	}

	INLINE int cell(T x) const
	{
		shared = shared * static_cast<int>(x);
		return shared;
	}
};

namespace
{
struct Helper {
	static INLINE void touch()
	{
		shared = shared + 5;
	}
};

FRAME void hidden(const char *, double)
{
	Helper::touch();
}
} // namespace
} // namespace shapes

int main()
{
	shapes::hidden("", 0);
	return shapes::Grid<long, 3>()(shared);
}
