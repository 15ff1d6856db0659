/* /tmp/perf-PID.map: a line `START SIZE NAME` for each function, the numbers in hexadecimal. */
#include <ctype.h>

#include "base/text.h"
#include "jit/code_log.h"

static int peek(const struct cursor *c, size_t ahead)
{
	return cursor__left(c) > ahead ? c->bytes[c->at + ahead] : 0;
}

/* Takes the blanks after the number too. Without one, more digits may be still to come. */
static bool parse_hex(struct cursor *c, uint64_t *value)
{
	size_t digits = 0;

	if (peek(c, 0) == '0' && tolower(peek(c, 1)) == 'x')
		cursor__take(c, 2);
	for (*value = 0; isxdigit(peek(c, 0)); digits++) {
		int digit = tolower(cursor__u8(c));

		if (*value >> 60)
			return false;
		*value = *value << 4 | (isdigit(digit) ? digit - '0' : digit - 'a' + 10);
	}
	if (!digits || !isblank(peek(c, 0)))
		return false;
	while (isblank(peek(c, 0)))
		cursor__u8(c);
	return true;
}

static bool add_line(struct code_log *log, struct cursor line, bool is_whole)
{
	uint64_t start, size;

	cursor__take(&line, bom_length(line.bytes + line.at, cursor__left(&line)));
	if (!parse_hex(&line, &start) || !parse_hex(&line, &size))
		return false;
	size_t length = is_whole ? cursor__left(&line) : 0;

	if (length && peek(&line, length - 1) == '\r')
		length--;
	code_table__add(&log->table, start, size, cursor__take(&line, length), length,
			log->reading);
	return true;
}

uint64_t perf_map__parse(struct code_log *log, struct cursor c)
{
	for (const uint8_t *end; (end = memchr(c.bytes + c.at, '\n', cursor__left(&c)));) {
		struct cursor line = cursor__slice(&c, end - (c.bytes + c.at));

		if (!log->parser.in_long_line)
			add_line(log, line, true);
		log->parser.in_long_line = log->parser.has_half_line = false;
		cursor__u8(&c);
	}
	if (c.at)
		return c.at;
	if (log->parser.in_long_line)
		return c.size;
	if (c.size == CODE_LOG_BUFFER) {
		add_line(log, c, true);
		log->parser.in_long_line = true;
		return c.size;
	}
	/* Half a line already says that the range no longer holds what it did. */
	if (!log->parser.has_half_line)
		log->parser.has_half_line = add_line(log, c, false);
	return 0;
}
