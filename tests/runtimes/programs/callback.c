/* Native code between two Python functions. */
volatile long sink;

void relay(void (*callback)(void));

void relay(void (*callback)(void))
{
	callback();
	sink++;
}
