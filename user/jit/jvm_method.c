/* A Java method's name, file and lines. */
#include <unistd.h>

#include "jit/java_name.h"
#include "jit/jvm_parts.h"

#define MAX_SYMBOL 1024
#define HAS_LINE_TABLE 1
#define LONG_LINE_STEP 0xff
/* A step takes one byte, or seldom up to eleven, and moves on by at least one instruction. */
#define LINE_TABLE_SLACK 64

uint32_t jvm__take_number(const struct jvm *jvm, struct cursor *c)
{
	uint32_t excluded = jvm->version >= 20, sum = 0;

	for (int i = 0; i < 5; i++) {
		uint32_t byte = cursor__u8(c);

		sum += (byte - excluded) << 6 * i;
		if (byte < 192)
			break;
	}
	return sum;
}

/* `text` has room for MAX_SYMBOL bytes. */
static bool read_symbol(const struct jvm *jvm, uint64_t symbol, char *text)
{
	uint64_t length = min_u64(read_field(jvm, symbol, JVM_SYMBOL_LENGTH), MAX_SYMBOL - 1);

	jvm_read_text(jvm->fd, symbol + place_of(jvm, JVM_SYMBOL_BODY), text, length + 1);
	return text[0];
}

static bool read_constant(const struct jvm *jvm, uint64_t pool, uint64_t index, char *text)
{
	uint64_t slot = pool + jvm->layout.pool_size + 8 * index;

	return read_symbol(jvm, jvm_read_number(jvm->fd, slot, 8) & ~1ULL, text);
}

char *jvm__read_method_name(const struct jvm *jvm, uint64_t method)
{
	uint64_t constant = read_field(jvm, method, JVM_METHOD_CONST);
	uint64_t pool = read_field(jvm, constant, JVM_CONST_POOL);
	uint64_t class = read_field(jvm, pool, JVM_POOL_CLASS);
	char class_name[MAX_SYMBOL], name[MAX_SYMBOL], signature[MAX_SYMBOL];

	if (!read_symbol(jvm, read_field(jvm, class, JVM_CLASS_NAME), class_name) ||
	    !read_constant(jvm, pool, read_field(jvm, constant, JVM_CONST_NAME), name) ||
	    !read_constant(jvm, pool, read_field(jvm, constant, JVM_CONST_SIGNATURE), signature))
		return NULL;
	return java_method_name(class_name, name, signature);
}

/* With its package's folders, as the JVM keeps only the last part. */
static char *read_file_name(const struct jvm *jvm, uint64_t pool)
{
	uint64_t class = read_field(jvm, pool, JVM_POOL_CLASS);
	uint64_t index = has_field(jvm, JVM_POOL_SOURCE) ? read_field(jvm, pool, JVM_POOL_SOURCE)
							 : read_field(jvm, class, JVM_CLASS_SOURCE);
	char class_name[MAX_SYMBOL], file[MAX_SYMBOL];

	if (!index || !read_constant(jvm, pool, index, file) ||
	    !read_symbol(jvm, read_field(jvm, class, JVM_CLASS_NAME), class_name))
		return NULL;
	const char *slash = strrchr(class_name, '/');

	return xasprintf("%.*s%s", slash ? (int)(slash + 1 - class_name) : 0, class_name, file);
}

static uint32_t take_signed(const struct jvm *jvm, struct cursor *c)
{
	uint32_t number = jvm__take_number(jvm, c);

	return number >> 1 ^ -(number & 1);
}

static void read_lines(const struct jvm *jvm, struct java_method *method)
{
	size_t size = 3 * (size_t)method->code_size + LINE_TABLE_SLACK;
	AUTO(free) uint8_t *bytes = xmalloc(size);
	ssize_t got = pread(jvm->fd, bytes, size, (off_t)(method->code + method->code_size));
	struct cursor c = cursor__over(bytes, got > 0 ? got : 0);
	struct java_line at = { 0 };

	for (uint8_t step; (step = cursor__u8(&c));) {
		at.bci += step == LONG_LINE_STEP ? take_signed(jvm, &c) : step >> 3U;
		at.line += step == LONG_LINE_STEP ? take_signed(jvm, &c) : step & 7U;
		vec_push(&method->lines, at);
	}
	if (c.overrun)
		method->lines.count = 0;
}

bool jvm__read_method(const struct jvm *jvm, uint64_t address, struct java_method *method)
{
	uint64_t constant = read_field(jvm, address, JVM_METHOD_CONST);
	uint64_t pool = read_field(jvm, constant, JVM_CONST_POOL);

	*method = (struct java_method){ jvm__read_method_name(jvm, address) };
	if (!method->name)
		return false;
	method->file = read_file_name(jvm, pool);
	method->is_replaced =
		has_field(jvm, JVM_CLASS_POOL) &&
		read_field(jvm, read_field(jvm, pool, JVM_POOL_CLASS), JVM_CLASS_POOL) != pool;
	method->code = constant + jvm->layout.const_size;
	method->code_size = read_field(jvm, constant, JVM_CONST_CODE_SIZE);
	if (read_field(jvm, constant, JVM_CONST_FLAGS) & HAS_LINE_TABLE)
		read_lines(jvm, method);
	return true;
}

void java_method__release(struct java_method *method)
{
	free(method->name);
	free(method->file);
	vec_free(&method->lines);
}

/* The table need not be in order. */
uint32_t java_method__line(const struct java_method *method, uint32_t bci)
{
	struct java_line best = { 0 };

	vec_for_each(entry, &method->lines)
		if (entry->bci <= bci && entry->bci >= best.bci)
			best = *entry;
	return best.line;
}
