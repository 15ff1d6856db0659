/* jit-PID.dump, as Linux's tools/perf/Documentation/jitdump-specification.txt defines it. */
#include "jit/code_log.h"

#define MAGIC 0x4a695444
#define HEADER_SIZE 40
#define FLAG_ARCH_TIMESTAMP 1
#define RECORD_HEADER_SIZE 16
#define LOAD_SIZE 40 /* before the name */

enum record_id {
	CODE_LOAD = 0,
	CODE_MOVE = 1,
	CODE_CLOSE = 3,
};

static uint64_t parse_header(struct code_log *log, struct cursor c)
{
	uint32_t magic = cursor__u32(&c);

	cursor__u32(&c); /* the version */
	uint32_t size = cursor__u32(&c);

	cursor__u64(&c); /* the machine, and padding */
	int32_t pid = (int32_t)cursor__u32(&c);

	cursor__u64(&c); /* a time, on a clock of the writer's choice */
	log->parser.is_timed = !(cursor__u64(&c) & FLAG_ARCH_TIMESTAMP);
	if (c.overrun)
		return 0;
	log->parser.has_header = true;
	log->is_refused = magic != MAGIC || size < HEADER_SIZE || pid != log->pid;
	return size;
}

/* A time outside the process's life is on another clock: then only the reads bound it. */
static struct moment moment_of(struct code_log *log, uint64_t time_ns)
{
	if (!log->parser.is_timed || time_ns < log->born_ns || time_ns > log->reading.by_ns)
		return log->reading;
	log->parser.latest_ns = max_u64(log->parser.latest_ns, time_ns);
	return (struct moment){ time_ns, time_ns };
}

static void parse_load(struct code_log *log, struct cursor c, uint64_t time_ns)
{
	cursor__take(&c, 16); /* pid, tid and vma */
	uint64_t start = cursor__u64(&c), size = cursor__u64(&c);

	cursor__u64(&c); /* the code's number */
	size_t length = cursor__left(&c);
	const char *name = cursor__take(&c, length);

	if (length)
		code_table__add(&log->table, start, size, name, strnlen(name, length),
				moment_of(log, time_ns));
}

static void parse_move(struct code_log *log, struct cursor c, uint64_t time_ns)
{
	cursor__take(&c, 16);
	uint64_t from = cursor__u64(&c), to = cursor__u64(&c), size = cursor__u64(&c);
	struct jit_code code;

	if (c.overrun)
		return;
	if (!code_table__find(&log->table, from, UINT64_MAX, &code) || code.start != from)
		code.name = "";
	struct moment moved = moment_of(log, time_ns);

	code_table__add(&log->table, from, size, "", 0, moved);
	code_table__add(&log->table, to, size, code.name, strlen(code.name), moved);
}

uint64_t jitdump__parse(struct code_log *log, struct cursor c)
{
	uint64_t used = 0;

	if (!log->parser.has_header)
		return parse_header(log, c);
	while (used + RECORD_HEADER_SIZE <= c.size) {
		cursor__seek(&c, used);
		uint32_t id = cursor__u32(&c), size = cursor__u32(&c);
		uint64_t time_ns = cursor__u64(&c);

		log->is_refused = size < RECORD_HEADER_SIZE;
		/* The rest of a long record is machine code, which is not needed. */
		struct cursor body = cursor__slice(
			&c, min_u64(size - RECORD_HEADER_SIZE, LOAD_SIZE + CODE_MAX_NAME));

		if (log->is_refused || c.overrun)
			break;
		if (id == CODE_LOAD)
			parse_load(log, body, time_ns);
		else if (id == CODE_MOVE)
			parse_move(log, body, time_ns);
		log->parser.is_closed = id == CODE_CLOSE;
		used += size;
	}
	return used;
}
