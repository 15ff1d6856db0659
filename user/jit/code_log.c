#include "jit/code_log.h"

#include <sys/stat.h>
#include <unistd.h>

/* A buffered stream writes whole blocks until it is flushed. */
#define STDIO_BLOCK 4096

void code_log__restart(struct code_log *log)
{
	if (log->table.ranges.count)
		log->known_from_ns = monotonic_ns();
	code_table__clear(&log->table);
	memset(&log->parser, 0, sizeof(log->parser));
	log->offset = log->last_read.size = 0;
	log->is_deleted = false;
}

void code_log__close(struct code_log *log)
{
	close_auto(&log->fd);
	log->fd = -1;
	code_table__clear(&log->table);
}

static bool is_rewritten(const struct code_log *log)
{
	uint8_t now[sizeof(log->last_read.bytes)];
	ssize_t size = log->last_read.size;

	return size && (pread(log->fd, now, size, log->last_read.offset) != size ||
			memcmp(now, log->last_read.bytes, size));
}

/* False at the end of what can be parsed. */
static bool read_some(struct code_log *log, uint8_t *buffer)
{
	ssize_t got = pread(log->fd, buffer, CODE_LOG_BUFFER, log->offset);

	if (got <= 0)
		return false;
	log->last_read.size = min_u64(got, sizeof(log->last_read.bytes));
	log->last_read.offset = log->offset + got - log->last_read.size;
	memcpy(log->last_read.bytes, buffer + got - log->last_read.size, log->last_read.size);
	log->reading.by_ns = monotonic_ns();
	uint64_t used = (log->format == LOG_JITDUMP ? jitdump__parse : perf_map__parse)(
		log, cursor__over(buffer, got));

	log->offset += used;
	log->bytes_read += used ? got : 0;
	log->is_refused |= log->table.is_full || log->bytes_read > CODE_LOG_MAX_READ;
	return used && !log->is_refused;
}

/* Most runtimes buffer their jitdump: code may run long before its record is in the file. */
static uint64_t known_until(const struct code_log *log, uint64_t size, uint64_t started_ns)
{
	if (log->format == LOG_PERF_MAP)
		return started_ns;
	if (log->offset == size && (size % STDIO_BLOCK || log->parser.is_closed))
		return started_ns;
	return max_u64(log->known_until_ns, log->parser.latest_ns);
}

void code_log__read(struct code_log *log)
{
	uint64_t started_ns = monotonic_ns();
	struct stat info;

	if (log->fd < 0 || log->is_refused || fstat(log->fd, &info))
		return;
	if (is_rewritten(log))
		code_log__restart(log);
	log->is_deleted = !info.st_nlink;
	AUTO(free) uint8_t *buffer = xmalloc(CODE_LOG_BUFFER);

	if (log->may_lag && log->offset < (uint64_t)info.st_size) {
		log->reading.after_ns = 0;
		log->late_lines = true;
	}
	while (log->offset < (uint64_t)info.st_size && read_some(log, buffer))
		;
	log->may_lag = log->format == LOG_PERF_MAP && info.st_size % STDIO_BLOCK == 0;
	if (log->is_refused) {
		code_table__clear(&log->table);
		return;
	}
	log->known_until_ns = known_until(log, info.st_size, started_ns);
	/* An entry that is half written is as old as its first half. */
	if (log->offset >= (uint64_t)info.st_size)
		log->reading.after_ns = started_ns;
}

bool code_log__find(const struct code_log *log, uint64_t address, uint64_t time_ns,
		    struct jit_code *code)
{
	return time_ns >= log->known_from_ns && time_ns <= log->known_until_ns &&
	       code_table__find(&log->table, address, time_ns, code);
}
