#include "jit/jvm.h"

#include <unistd.h>

#include "base/hash.h"
#include "jit/jvm_parts.h"

#define FREE_SEGMENT 0xff
#define MAX_HOPS 4096
#define MAX_FRAME_WORDS 65536

static void add_heap(struct jvm *jvm, uint64_t address)
{
	uint64_t memory = address + place_of(jvm, JVM_HEAP_MEMORY);
	struct code_heap heap = {
		.low = read_field(jvm, memory, JVM_SPACE_LOW),
		.high = read_field(jvm, memory, JVM_SPACE_HIGH),
		.segment_map = read_field(jvm, address + place_of(jvm, JVM_HEAP_SEGMENT_MAP),
					  JVM_SPACE_LOW),
		.segment_shift = read_field(jvm, address, JVM_HEAP_SEGMENT_SHIFT),
	};

	if (heap.low && heap.segment_shift < 32)
		jvm->heaps[jvm->heap_count++] = heap;
}

struct jvm *jvm__new(int memory_fd, struct jvm_tables tables)
{
	struct jvm *jvm = xcalloc(1, sizeof(*jvm));

	jvm->fd = memory_fd;
	memcpy(jvm->counters, tables.counters, sizeof(jvm->counters));
	if (jvm_layout__read(&jvm->layout, memory_fd, tables)) {
		uint64_t list = read_field(jvm, 0, JVM_HEAPS);
		uint64_t items = read_field(jvm, list, JVM_ARRAY_ITEMS);
		uint64_t count = min_u64(read_field(jvm, list, JVM_ARRAY_LENGTH), JVM_MAX_HEAPS);

		for (size_t i = 0; i < count; i++)
			add_heap(jvm, jvm_read_number(memory_fd, items + 8 * i, 8));
		if (!count)
			add_heap(jvm, read_field(jvm, 0, JVM_ONLY_HEAP));
		/* Java 8 gives HotSpot's own number there. */
		jvm->version = count ? read_field(jvm, 0, JVM_VERSION) : 8;
		jvm__find_counters(jvm);
	}
	if (jvm->heap_count)
		return jvm;
	jvm__free(jvm);
	return NULL;
}

void jvm__free(struct jvm *jvm)
{
	if (jvm)
		close_auto(&jvm->fd);
	free(jvm);
}

static const struct code_heap *heap_of(const struct jvm *jvm, uint64_t address)
{
	for (size_t i = 0; i < jvm->heap_count; i++) {
		if (address >= jvm->heaps[i].low && address < jvm->heaps[i].high)
			return &jvm->heaps[i];
	}
	return NULL;
}

uint32_t jvm__version(const struct jvm *jvm)
{
	return jvm->version;
}

bool jvm__holds(const struct jvm *jvm, uint64_t address)
{
	return heap_of(jvm, address);
}

/* Where the blob that holds the address starts, or 0. */
static uint64_t find_start(const struct jvm *jvm, uint64_t address)
{
	const struct code_heap *heap = heap_of(jvm, address);
	uint64_t segment = heap ? (address - heap->low) >> heap->segment_shift : 0;

	for (int hops = 0; heap && hops < MAX_HOPS; hops++) {
		uint8_t back;

		if (pread(jvm->fd, &back, 1, (off_t)(heap->segment_map + segment)) != 1 ||
		    back == FREE_SEGMENT || back > segment)
			break;
		if (!back)
			return heap->low + (segment << heap->segment_shift) +
			       jvm->layout.block_size;
		segment -= back;
	}
	return 0;
}

/* Returns the blob's identity, or 0 if the block is free. */
static uint64_t read_header(const struct jvm *jvm, uint64_t start, struct header *header)
{
	static const enum jvm_field parts[] = { JVM_BLOB_NAME, JVM_BLOB_SIZE, JVM_NMETHOD_METHOD,
						JVM_NMETHOD_ID };
	uint64_t identity = 0;

	*header = (struct header){ .layout = &jvm->layout };
	if (pread(jvm->fd, header->bytes, HEADER_SIZE, (off_t)(start - jvm->layout.block_size)) <=
		    0 ||
	    !header_field(header, JVM_BLOCK_USED))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		identity = hash_u64(identity ^ header_field(header, parts[i]));
	return identity | 1;
}

uint64_t jvm__read_identity(const struct jvm *jvm, uint64_t start)
{
	struct header header;

	return read_header(jvm, start, &header);
}

static uint64_t code_of(const struct header *header, uint64_t start)
{
	return header_field(header, JVM_BLOB_CODE) +
	       (header->layout->fields[JVM_BLOB_CODE].width < 8 ? start : 0);
}

static struct jit_frame frame_of(const struct header *header, uint64_t start, const char *kind)
{
	uint64_t words = header_field(header, JVM_BLOB_FRAME_WORDS);
	uint64_t complete = header_field(header, JVM_BLOB_FRAME_COMPLETE);
	/* It is -1, in either width, in code that never has a settled frame. */
	bool is_ever_complete = complete < INT16_MAX;

	if (!strcmp(kind, "Interpreter"))
		return (struct jit_frame){ JIT_FRAME_INTERPRETED };
	if (!strcmp(kind, "vtable chunks") || !strcmp(kind, "InlineCacheBuffer"))
		return (struct jit_frame){ JIT_FRAME_NONE };
	if (strstr(kind, "adapter"))
		return (struct jit_frame){ JIT_FRAME_ADAPTER };
	if (strstr(kind, "slow_subtype_check"))
		return (struct jit_frame){ JIT_FRAME_PUSHED_ARGUMENTS, 16 };
	if (words < 2 || words > MAX_FRAME_WORDS)
		return (struct jit_frame){ JIT_FRAME_UNKNOWN };
	return (struct jit_frame){ JIT_FRAME_SIZED, 8 * words,
				   is_ever_complete ? code_of(header, start) + complete : 0 };
}

bool jvm__read_blob(const struct jvm *jvm, uint64_t address, struct jvm_blob *blob)
{
	uint64_t start = find_start(jvm, address);
	struct header header;
	uint64_t identity = start ? read_header(jvm, start, &header) : 0;
	char kind[128];

	if (!identity || address - start >= header_field(&header, JVM_BLOB_SIZE))
		return false;
	jvm_read_text(jvm->fd, header_field(&header, JVM_BLOB_NAME), kind, sizeof(kind));
	bool is_method = !strcmp(kind, "nmethod") || !strcmp(kind, "native nmethod");
	uint64_t method = is_method ? header_field(&header, JVM_NMETHOD_METHOD) : 0;

	*blob = (struct jvm_blob){ start,
				   start + header_field(&header, JVM_BLOB_SIZE),
				   identity,
				   frame_of(&header, start, kind),
				   is_method ? jvm__read_method_name(jvm, method) : xstrdup(kind),
				   method,
				   code_of(&header, start) };
	blob->frame.is_stub = !strncmp(kind, "StubRoutines", strlen("StubRoutines"));
	blob->is_permanent = blob->frame.is_stub || blob->frame.kind == JIT_FRAME_INTERPRETED;
	if (method && jvm_version__is_known(jvm->version))
		jvm__read_scopes(jvm, &header, start, &blob->scopes);
	/* The code may have been freed while it was being read. */
	if (blob->name && blob->name[0] && jvm__read_identity(jvm, start) == identity)
		return true;
	jvm_blob__release(blob);
	return false;
}

void jvm_blob__release(struct jvm_blob *blob)
{
	free(blob->name);
	java_scopes__release(&blob->scopes);
}
