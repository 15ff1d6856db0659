/*
 * Which methods compiled code stands in. The JVM notes that at each call and safepoint, as a PcDesc
 * that points into a stream of scopes. A scope gives its caller's, its method and its bytecode.
 */
#include <unistd.h>

#include "base/u64map.h"
#include "jit/jvm_parts.h"

#define MAX_TABLE_SIZE (4 * MIB)
#define MAX_METHODS 65536
/* Code that is entered in the middle of a loop has its prologue at the end. */
#define MAX_PROLOGUE_SIZE 64

struct pc_desc {
	int32_t offset;
	uint32_t scope, objects, flags;
};

struct tables {
	uint64_t points, points_end, scopes, scopes_end, methods;
};

static struct tables find_tables(const struct jvm *jvm, const struct header *header, uint64_t start)
{
	uint64_t points = header_field(header, JVM_NMETHOD_POINTS);
	uint64_t scopes = header_field(header, JVM_NMETHOD_SCOPES);
	uint64_t methods = start + header_field(header, JVM_NMETHOD_METADATA);
	uint64_t apart = header_field(header, JVM_NMETHOD_IMMUTABLE);

	if (!has_field(jvm, JVM_NMETHOD_IMMUTABLE))
		return (struct tables){
			start + points, start + header_field(header, JVM_NMETHOD_DEPENDENCIES),
			scopes + (jvm->layout.fields[JVM_NMETHOD_SCOPES].width < 8 ? start : 0),
			start + points, methods
		};
	/* From Java 23 on, the tables lie outside the code cache. */
	return (struct tables){ apart + points, apart + scopes, apart + scopes,
				apart + header_field(header, JVM_NMETHOD_IMMUTABLE_SIZE),
				has_field(jvm, JVM_BLOB_MUTABLE)
					? header_field(header, JVM_BLOB_MUTABLE) +
						  header_field(header, JVM_BLOB_RELOCATION_SIZE)
					: methods + header_field(header, JVM_BLOB_DATA) };
}

static void *read_table(const struct jvm *jvm, uint64_t start, uint64_t end)
{
	if (end <= start || end - start > MAX_TABLE_SIZE)
		return NULL;
	AUTO(free) void *bytes = xmalloc(end - start);

	return pread(jvm->fd, bytes, end - start, (off_t)start) == (ssize_t)(end - start)
		       ? MOVE(bytes)
		       : NULL;
}

struct decoder {
	const struct jvm *jvm;
	struct cursor stream;
	struct u64map known; /* by offset in the stream */
	struct java_scopes *out;
	uint32_t method_count;
};

/* Returns 1 + its index, or 0. Its `method` is as yet an index. A caller comes first in the stream.
 */
static uint32_t decode(struct decoder *decoder, uint32_t offset, uint32_t depth)
{
	uint32_t id = u64map__get(&decoder->known, offset);
	struct cursor c = decoder->stream;

	if (id || !offset || depth == JAVA_MAX_INLINE_DEPTH)
		return id;
	cursor__seek(&c, offset);
	uint32_t caller = jvm__take_number(decoder->jvm, &c);
	uint32_t method = jvm__take_number(decoder->jvm, &c);
	/* It is stored plus one, and is -1 at a method's entry. */
	struct java_scope scope = { method - 1, (jvm__take_number(decoder->jvm, &c) ?: 1) - 1 };

	if (c.overrun || caller >= offset || !method || method > MAX_METHODS ||
	    (caller && !(scope.caller = decode(decoder, caller, depth + 1))))
		return 0;
	decoder->method_count = max_u64(decoder->method_count, method);
	vec_push(&decoder->out->scopes, scope);
	u64map__set(&decoder->known, offset, decoder->out->scopes.count);
	return decoder->out->scopes.count;
}

void jvm__read_scopes(const struct jvm *jvm, const struct header *header, uint64_t start,
		      struct java_scopes *scopes)
{
	struct tables tables = find_tables(jvm, header, start);
	AUTO(free) struct pc_desc *points = read_table(jvm, tables.points, tables.points_end);
	AUTO(free) uint8_t *stream = read_table(jvm, tables.scopes, tables.scopes_end);

	if (!points || !stream)
		return;
	struct decoder decoder = { jvm, cursor__over(stream, tables.scopes_end - tables.scopes),
				   .out = scopes };

	for (size_t i = 0; i < (tables.points_end - tables.points) / sizeof(*points); i++) {
		uint32_t scope = decode(&decoder, points[i].scope, 0);

		if (scope && points[i].offset >= 0)
			vec_push(&scopes->points, (struct java_point){ points[i].offset, scope });
	}
	u64map__clear(&decoder.known);
	AUTO(free)
	uint64_t *methods =
		read_table(jvm, tables.methods, tables.methods + 8ULL * decoder.method_count);

	if (!methods) {
		java_scopes__release(scopes);
		return;
	}
	vec_for_each(scope, &scopes->scopes)
		scope->method = methods[scope->method];
}

void java_scopes__release(struct java_scopes *scopes)
{
	vec_free(&scopes->points);
	vec_free(&scopes->scopes);
}

static size_t first_point_from(const struct jvm_blob *blob, uint64_t offset)
{
	return offset ? vec_count_up_to(&blob->scopes.points, offset, offset - 1) : 0;
}

uint64_t jvm_blob__next_point(const struct jvm_blob *blob, uint64_t address)
{
	size_t at = first_point_from(blob, address - blob->code);

	return at < blob->scopes.points.count ? blob->code + blob->scopes.points.items[at].offset
					      : UINT64_MAX;
}

size_t jvm_blob__scopes_at(const struct jvm_blob *blob, uint64_t address, bool in_call,
			   struct java_scope *out)
{
	const struct java_scopes *known = &blob->scopes;
	uint64_t offset = address - blob->code;
	size_t at = first_point_from(blob, offset), count = 0;
	bool is_in_prologue = address < blob->frame.body && offset < MAX_PROLOGUE_SIZE;

	if (is_in_prologue || at >= known->points.count ||
	    (in_call && known->points.items[at].offset != offset))
		return 0;
	for (uint32_t id = known->points.items[at].scope; id && count < JAVA_MAX_INLINE_DEPTH;
	     id = out[count++].caller)
		out[count] = known->scopes.items[id - 1];
	return out[count - 1].method == blob->method && !out[count - 1].caller ? count : 0;
}
