// Throws through a function that is being timed, on every third call.
namespace shop
{
struct Till {
	int charge(int n);
	int charge(double amount);
};

__attribute__((weak)) int Till::charge(int n)
{
	if (n % 3 == 0)
		throw n;
	return n;
}

__attribute__((weak)) int Till::charge(double amount)
{
	return amount > 1;
}
} // namespace shop

int main()
{
	shop::Till till;
	int caught = 0;

	for (int i = 0; i < 12; i++) {
		try {
			till.charge(i);
		} catch (int) {
			caught++;
		}
	}
	return till.charge(0.5) + (caught != 4);
}
