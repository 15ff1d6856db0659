/* Gives a log the input in three writes, and asks it about every range that it found. */
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include "jit/code_log.h"

static inline void fuzz_code_log(enum log_format format, const uint8_t *bytes, size_t size)
{
	struct code_log log = { format, memfd_create("log", MFD_CLOEXEC), .pid = 1 };
	struct jit_code code;

	for (size_t part = 0; part < 3; part++) {
		size_t from = size * part / 3, to = size * (part + 1) / 3;

		if (write(log.fd, bytes + from, to - from) != (ssize_t)(to - from))
			abort();
		code_log__read(&log);
	}
	vec_for_each(range, &log.table.ranges) {
		uint64_t last = range->start + range->size - 1;

		if (code_table__find(&log.table, last, range->placed.by_ns, &code) &&
		    (code.start > last || !code.name[0] || strlen(code.name) > CODE_MAX_NAME))
			abort();
	}
	code_log__close(&log);
}
