/* Small tools that every layer uses: allocation, scope-based cleanup and arithmetic. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))
#define container_of(ptr, type, field) ((type *)((char *)(ptr)-offsetof(type, field)))
#define PRINTF_LIKE(fmt, args) __attribute__((format(printf, fmt, args)))
#define STRINGIFY_(x) #x
#define STRINGIFY(x) STRINGIFY_(x)

#define KIB (1ULL << 10)
#define MIB (1ULL << 20)
#define NS_PER_MS 1000000ULL
#define NS_PER_SEC 1000000000ULL

/*
 * `AUTO(thing__free) struct thing *t = ...;` frees t when it leaves scope, unless MOVE(t) handed it
 * on. Put DEFINE_AUTO beside the destructor's declaration. Destructors accept NULL.
 */
#define AUTO(destructor) __attribute__((cleanup(destructor##_auto)))
#define DEFINE_AUTO(destructor, type)                                                           \
	static inline void destructor##_auto(type **p) /* NOLINT(bugprone-macro-parentheses) */ \
	{                                                                                       \
		if (*p)                                                                         \
			destructor(*p);                                                         \
	}
#define MOVE(p)                         \
	({                              \
		typeof(p) moved_ = (p); \
		(p) = NULL;             \
		moved_;                 \
	})

/* AUTO(free) works on any pointer, AUTO(close) on a descriptor or -1, AUTO(fclose) on a stream. */
void free_auto(void *pointer_to_pointer);
void close_auto(const int *fd);
DEFINE_AUTO(fclose, FILE)

static inline int move_fd(int *fd)
{
	int moved = *fd;

	*fd = -1;
	return moved;
}

/*
 * These never return NULL: out of memory, the process says so and aborts. A size that comes from
 * input must be checked against a stated limit first.
 */
#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))
NEVER_NULL void *xmalloc(size_t size);
NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xreallocarray(void *old, size_t count, size_t size);
NEVER_NULL void *xmemdup(const void *bytes, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL char *xstrndup(const char *text, size_t max);
NEVER_NULL PRINTF_LIKE(1, 2) char *xasprintf(const char *format, ...);
__attribute__((noreturn)) void out_of_memory(void);

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

/* Negative, zero or positive, for qsort. */
static inline int compare_u64(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

/* CLOCK_MONOTONIC, the clock of every event's time_ns. */
uint64_t monotonic_ns(void);
/* Nanoseconds since 1970. */
uint64_t realtime_ns(void);
/* What the calling thread has run. */
uint64_t thread_cpu_ns(void);
uint64_t physical_memory(void);
