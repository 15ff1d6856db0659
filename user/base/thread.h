/* The little that is needed around pthreads. A zeroed mutex or condition is ready for use. */
#pragma once

#include <pthread.h>

#include "base/util.h"

static inline void unlock_auto(pthread_mutex_t **mutex)
{
	pthread_mutex_unlock(*mutex);
}

/* Holds the mutex to the end of the scope. */
#define LOCKED(mutex)                                                            \
	AUTO(unlock) __attribute__((unused)) pthread_mutex_t *locked_ = (mutex); \
	pthread_mutex_lock(locked_)

/* Starts a thread that takes no signals. Zero or a negative errno, without a message. */
int thread_start(pthread_t *thread, void *(*run)(void *), void *argument);
/* Waits for the condition. False once the deadline, on the monotonic clock, has passed. */
bool wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, uint64_t deadline_ns);
