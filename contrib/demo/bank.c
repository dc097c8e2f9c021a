/* Moves money both ways between two accounts, and soon hangs, to give a profiler a deadlock. */
#include <pthread.h>
#include <unistd.h>

#define STEP __attribute__((noinline))

static pthread_mutex_t savings_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t checking_lock = PTHREAD_MUTEX_INITIALIZER;

STEP static void transfer(pthread_mutex_t *from, pthread_mutex_t *to)
{
	pthread_mutex_lock(from);
	usleep(1000);
	pthread_mutex_lock(to);
	pthread_mutex_unlock(to);
	pthread_mutex_unlock(from);
}

STEP static void *save(void *unused)
{
	for (;;)
		transfer(&checking_lock, &savings_lock);
	return unused;
}

STEP static void spend(void)
{
	for (;;)
		transfer(&savings_lock, &checking_lock);
}

int main(void)
{
	pthread_t saver;

	if (pthread_create(&saver, NULL, save, NULL))
		return 1;
	spend();
}
