#include "output/json.h"

#include <inttypes.h>

#include "base/text.h"

static bool needs_escape(uint32_t c)
{
	return c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) ||
	       (c >= 0x2066 && c <= 0x2069);
}

static void put_quoted(FILE *out, const char *text)
{
	const char *plain = text;

	fputc('"', out);
	while (*text) {
		uint32_t c = 0xfffd;
		size_t length = utf8_decode(text, &c);

		if (length && c != '"' && c != '\\' && !needs_escape(c)) {
			text += length;
			continue;
		}
		fwrite(plain, 1, text - plain, out);
		fprintf(out, c == '"' || c == '\\' ? "\\%c" : "\\u%04x", c);
		text += length ?: 1;
		plain = text;
	}
	fputs(plain, out);
	fputc('"', out);
}

static void begin_value(struct json *json, const char *key)
{
	if (json->needs_comma)
		fputs(", ", json->out);
	json->needs_comma = true;
	if (!key)
		return;
	put_quoted(json->out, key);
	fputs(": ", json->out);
}

void json__open(struct json *json, const char *key, char bracket)
{
	begin_value(json, key);
	fputc(bracket, json->out);
	json->needs_comma = false;
}

void json__close(struct json *json, char bracket)
{
	fputc(bracket, json->out);
	json->needs_comma = true;
}

void json__string(struct json *json, const char *key, const char *text)
{
	begin_value(json, key);
	put_quoted(json->out, text);
}

void json__u64(struct json *json, const char *key, uint64_t value)
{
	begin_value(json, key);
	fprintf(json->out, "%" PRIu64, value);
}

void json__i64(struct json *json, const char *key, int64_t value)
{
	begin_value(json, key);
	fprintf(json->out, "%" PRId64, value);
}

void json__hex(struct json *json, const char *key, uint64_t value)
{
	begin_value(json, key);
	fprintf(json->out, "\"0x%" PRIx64 "\"", value);
}

void json__bool(struct json *json, const char *key, bool value)
{
	begin_value(json, key);
	fputs(value ? "true" : "false", json->out);
}

void json__null(struct json *json, const char *key)
{
	begin_value(json, key);
	fputs("null", json->out);
}
