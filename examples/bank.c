/* Four tellers share a lock, and each holds it while it waits for a slow audit log. */
#include <pthread.h>
#include <unistd.h>

#define TELLERS 4

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
long transfers, audited;

__attribute__((noinline)) void write_audit_log(void)
{
	usleep(5000);
	audited++;
}

__attribute__((noinline)) void transfer(void)
{
	pthread_mutex_lock(&lock);
	write_audit_log();
	pthread_mutex_unlock(&lock);
	__atomic_fetch_add(&transfers, 1, __ATOMIC_RELAXED);
}

static void *teller(void *unused)
{
	for (int i = 0; i < 50; i++) {
		transfer();
		usleep(100);
	}
	return NULL;
}

int main(void)
{
	pthread_t tellers[TELLERS];

	for (int i = 0; i < TELLERS; i++)
		if (pthread_create(&tellers[i], NULL, teller, NULL))
			return 1;
	for (int i = 0; i < TELLERS; i++)
		pthread_join(tellers[i], NULL);
	return 0;
}
