#include "base/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.h"

#define CLEAR_LINE "\r\033[K"

static atomic_bool status_shown, is_quiet;

/* Any call that opens something can fail so, and then no caller's own advice would help. */
static void advise_on_descriptors(char *text, size_t size)
{
	char *cause = strstr(text, strerror(EMFILE));

	if (!cause || strstr(text, strerror(ENFILE)))
		return;
	char *advice = strchrnul(cause, ';');

	snprintf(advice, size - (advice - text), "; raise the limit with `ulimit -n`");
}

static void print(const char *prefix, const char *suffix, size_t max, const char *format,
		  va_list args)
{
	int saved = errno;
	char text[8192];

	vsnprintf(text, min_u64(sizeof(text), max + 1), format, args);
	advise_on_descriptors(text, min_u64(sizeof(text), max + 1));
	text_sanitize(text);
	fprintf(stderr, "%s%s%s%s", atomic_exchange(&status_shown, false) ? CLEAR_LINE : "", prefix,
		text, suffix);
	errno = saved;
}

#define PRINT(prefix, suffix, max)                        \
	do {                                              \
		va_list args;                             \
		va_start(args, format);                   \
		print(prefix, suffix, max, format, args); \
		va_end(args);                             \
	} while (0)

static _Thread_local bool errors_are_warnings;

void log_errors_as_warnings(bool on)
{
	errors_are_warnings = on;
}

void log_error(const char *format, ...)
{
	PRINT(errors_are_warnings ? "truestack: warning: " : "truestack: error: ", "\n",
	      UINT16_MAX);
}

static _Thread_local bool warnings_are_muted;

void log_mute_warnings(bool on)
{
	warnings_are_muted = on;
}

void log_warning(const char *format, ...)
{
	if (!is_quiet && !warnings_are_muted)
		PRINT("truestack: warning: ", "\n", UINT16_MAX);
}

void log_info(const char *format, ...)
{
	if (!is_quiet)
		PRINT("", "\n", UINT16_MAX);
}

void log_be_quiet(void)
{
	is_quiet = true;
}

bool log_debug_enabled(void)
{
	return getenv("TRUESTACK_DEBUG");
}

void log_debug(const char *format, ...)
{
	if (log_debug_enabled())
		PRINT("truestack: debug: ", "\n", UINT16_MAX);
}

void log_status(const char *format, ...)
{
	struct winsize size;

	if (is_quiet || ioctl(STDERR_FILENO, TIOCGWINSZ, &size))
		return;
	/* The cursor goes back to the margin, so that other output overwrites the line. */
	PRINT("", "\r", (size.ws_col ?: 80) - 1);
	status_shown = true;
}

void log_status_clear(void)
{
	if (atomic_exchange(&status_shown, false))
		fputs(CLEAR_LINE, stderr);
}
