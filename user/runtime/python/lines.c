/* CPython's line tables, which have had three formats. Each gives 0 for code that has no line. */
#include "runtime/python/python.h"

#define NO_LINE_IN_3_10 (-128)

/* What the first byte of an entry says, from 3.11 on. Below these, the line stays. */
enum {
	SAME_LINE = 10, /* then the next line, and the one after that */
	WITHOUT_COLUMNS = 13,
	LONG_FORM,
	NO_LOCATION,
};

/* Pairs of steps, in bytes and in lines, to the start of each line. */
static uint32_t line_in_3_9(struct cursor c, uint32_t line, uint32_t position)
{
	for (uint32_t start = 0; cursor__left(&c) && (start += cursor__u8(&c)) <= position;)
		line += (int8_t)cursor__u8(&c);
	return line;
}

/* Pairs of a stretch's length and its line's step. */
static uint32_t line_in_3_10(struct cursor c, uint32_t line, uint32_t position)
{
	for (uint32_t end = 0; cursor__left(&c) >= 2;) {
		end += cursor__u8(&c);
		int8_t step = (int8_t)cursor__u8(&c);

		line += step == NO_LINE_IN_3_10 ? 0 : step;
		if (position < end)
			return step == NO_LINE_IN_3_10 ? 0 : line;
	}
	return 0;
}

static uint32_t take_step(struct cursor *c)
{
	uint32_t value = 0;

	for (uint32_t shift = 0, byte = 64; byte & 64 && shift < 32; shift += 6) {
		byte = cursor__u8(c);
		value |= (byte & 63) << shift;
	}
	return value & 1 ? -(value >> 1) : value >> 1;
}

/* Only an entry's first byte has its top bit set. */
static uint32_t line_from_3_11(struct cursor c, uint32_t line, uint32_t position)
{
	for (uint32_t end = 0; cursor__left(&c);) {
		uint8_t first = cursor__u8(&c), form = first >> 3 & 15;

		if (!(first & 128))
			continue;
		if (form == WITHOUT_COLUMNS || form == LONG_FORM)
			line += take_step(&c);
		else if (form >= SAME_LINE && form != NO_LOCATION)
			line += form - SAME_LINE;
		end += 2 * ((first & 7) + 1);
		if (position < end)
			return form == NO_LOCATION || c.overrun ? 0 : line;
	}
	return 0;
}

uint32_t python__line(const struct description *function, uint32_t position)
{
	struct cursor table = described_table__cursor(&function->lines);

	if ((int32_t)position < 0)
		return function->number;
	if (function->lines.value <= 9)
		return line_in_3_9(table, function->number, position);
	return (function->lines.value == 10 ? line_in_3_10
					    : line_from_3_11)(table, function->number, position);
}
