#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

size_t utf8_decode(const char *text, uint32_t *code_point)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const uint8_t *bytes = (const uint8_t *)text;

	if (bytes[0] < 0x80) {
		*code_point = bytes[0];
		return 1;
	}
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return 0;
	size_t length = 2 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
	uint32_t value = bytes[0] & (0x7f >> length);

	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		value = value << 6 | (bytes[i] & 0x3f);
	}
	if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
		return 0;
	*code_point = value;
	return length;
}

static bool is_control(uint32_t c)
{
	return c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) ||
	       (c >= 0x2066 && c <= 0x2069);
}

void text_sanitize(char *text)
{
	while (*text) {
		uint32_t c;
		size_t length = utf8_decode(text, &c);

		if (!length || is_control(c))
			memset(text, '_', length ?: 1);
		text += length ?: 1;
	}
}

char *text_shortened(const char *text, size_t most)
{
	if (strnlen(text, most + 1) <= most)
		return xstrdup(text);
	while (most && (text[most] & 0xc0) == 0x80)
		most--;
	return xasprintf("%.*s...", (int)most, text);
}

size_t bom_length(const void *bytes, size_t size)
{
	return size >= 3 && !memcmp(bytes, "\xef\xbb\xbf", 3) ? 3 : 0;
}

int parse_u64(const char *text, uint64_t *value)
{
	char *end;

	errno = 0;
	uint64_t parsed = strtoull(text, &end, 10);

	if (!isdigit((uint8_t)*text) || *end || errno)
		return -EINVAL;
	*value = parsed;
	return 0;
}

struct unit {
	const char *name;
	uint64_t scale;
};

static int parse_scaled(const char *text, const struct unit *units, size_t count, uint64_t *value)
{
	char *end;
	double number = strtod(text, &end);

	if (end == text || end != text + strspn(text, "0123456789."))
		return -EINVAL;
	for (size_t i = 0; i < count; i++) {
		double scaled = number * (double)units[i].scale;

		if (!strcasecmp(end, units[i].name) && scaled < 0x1p63) {
			*value = (uint64_t)scaled;
			return 0;
		}
	}
	return -EINVAL;
}

int parse_share(const char *text, double *percent)
{
	char *end;

	*percent = strtod(text, &end);
	return end > text && !end[*end == '%'] && *percent >= 0 && *percent <= 100 ? 0 : -EINVAL;
}

int parse_size(const char *text, uint64_t *bytes)
{
	static const struct unit units[] = {
		{ "", 1 },	    { "B", 1 },		 { "K", KIB },	       { "KB", KIB },
		{ "KiB", KIB },	    { "M", MIB },	 { "MB", MIB },	       { "MiB", MIB },
		{ "G", KIB * MIB }, { "GB", KIB * MIB }, { "GiB", KIB * MIB },
	};

	return parse_scaled(text, units, ARRAY_SIZE(units), bytes);
}

int parse_duration(const char *text, uint64_t *ns)
{
	static const struct unit units[] = {
		{ "", NS_PER_SEC },	  { "ms", NS_PER_MS },	      { "s", NS_PER_SEC },
		{ "m", 60 * NS_PER_SEC }, { "h", 3600 * NS_PER_SEC }, { "d", 86400 * NS_PER_SEC },
	};

	return parse_scaled(text, units, ARRAY_SIZE(units), ns);
}

struct size_text format_size(uint64_t bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB" };
	struct size_text out;
	double value = (double)bytes;
	size_t unit = 0;

	for (; value >= 1024 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1024;
	snprintf(out.text, sizeof(out.text), "%.*f %s", unit > 0, value, units[unit]);
	return out;
}

size_t utf8_encode(uint32_t code_point, char *out)
{
	static const uint8_t leads[] = { 0, 0, 0xc0, 0xe0, 0xf0 };

	if (code_point > 0x10ffff || (code_point >= 0xd800 && code_point <= 0xdfff))
		code_point = '?';
	size_t size = 1 + (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);

	for (size_t i = size; --i; code_point >>= 6)
		out[i] = (char)(0x80 | (code_point & 0x3f));
	out[0] = (char)(leads[size] | code_point);
	return size;
}
