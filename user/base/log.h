/*
 * Messages on standard error. Control bytes in a message are replaced, so names and paths from
 * other users may be passed as they are. Safe to call from any thread.
 *
 * A function that can fail returns zero or a negative errno. Its header says whether it has
 * already reported the failure; a failure is reported once.
 */
#pragma once

#include "base/util.h"

PRINTF_LIKE(1, 2) void log_error(const char *format, ...);
/* While this is on, the errors of this thread are shown as warnings: its caller will go on. */
void log_errors_as_warnings(bool on);
PRINTF_LIKE(1, 2) void log_warning(const char *format, ...);
/* While this is on, this thread gives no warnings: it repeats work that has had them. */
void log_mute_warnings(bool on);
/* Progress and summaries, without a prefix. */
PRINTF_LIKE(1, 2) void log_info(const char *format, ...);
/* From now on, only errors are printed. */
void log_be_quiet(void);
/* Printed only when TRUESTACK_DEBUG is set. */
PRINTF_LIKE(1, 2) void log_debug(const char *format, ...);
bool log_debug_enabled(void);

/* One line that the next message replaces. Does nothing unless standard error is a terminal. */
PRINTF_LIKE(1, 2) void log_status(const char *format, ...);
void log_status_clear(void);

/* Reports an error and yields `err`: `return log_fail(-ENOENT, "...");`. */
#define log_fail(err, ...)              \
	({                              \
		int failed_ = (err);    \
		log_error(__VA_ARGS__); \
		failed_;                \
	})
