#include "jit/jvm.h"

#include <unistd.h>

#include "base/cursor.h"
#include "base/hash.h"
#include "jit/java_name.h"
#include "jit/jvm_layout.h"

#define FREE_SEGMENT 0xff
#define MAX_HOPS 4096
#define HEADER_SIZE 512
#define MAX_SYMBOL 1024
#define MAX_FRAME_WORDS 65536

struct code_heap {
	uint64_t low, high;
	uint64_t segment_map; /* for each segment, how many to go back towards its block's first */
	uint32_t segment_shift;
};

struct jvm {
	int fd;
	struct jvm_layout layout;
	struct code_heap heaps[JVM_MAX_HEAPS];
	size_t heap_count;
};

/* A block's header and its blob's, from one read. */
struct header {
	const struct jvm_layout *layout;
	uint8_t bytes[HEADER_SIZE];
};

static uint64_t place_of(const struct jvm *jvm, enum jvm_field field)
{
	return jvm->layout.fields[field].place;
}

static uint64_t read_field(const struct jvm *jvm, uint64_t object, enum jvm_field field)
{
	return jvm_read_number(jvm->fd, object + place_of(jvm, field),
			       jvm->layout.fields[field].width);
}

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
	if (jvm_layout__read(&jvm->layout, memory_fd, tables)) {
		uint64_t list = read_field(jvm, 0, JVM_HEAPS);
		uint64_t items = read_field(jvm, list, JVM_ARRAY_ITEMS);
		uint64_t count = min_u64(read_field(jvm, list, JVM_ARRAY_LENGTH), JVM_MAX_HEAPS);

		for (size_t i = 0; i < count; i++)
			add_heap(jvm, jvm_read_number(memory_fd, items + 8 * i, 8));
		if (!count)
			add_heap(jvm, read_field(jvm, 0, JVM_ONLY_HEAP));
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

bool jvm__holds(const struct jvm *jvm, uint64_t address)
{
	return heap_of(jvm, address);
}

bool jvm__is_alive(const struct jvm *jvm)
{
	return read_field(jvm, 0, JVM_HEAPS) || read_field(jvm, 0, JVM_ONLY_HEAP);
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

static uint64_t header_field(const struct header *header, enum jvm_field field)
{
	const struct jvm_layout *layout = header->layout;
	struct cursor c = cursor__over(header->bytes, sizeof(header->bytes));

	cursor__seek(&c, (field == JVM_BLOCK_USED ? 0 : layout->block_size) +
				 layout->fields[field].place);
	return cursor__uint(&c, layout->fields[field].width);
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

static char *read_method_name(const struct jvm *jvm, uint64_t method)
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

static struct jit_frame frame_of(const struct header *header, uint64_t start, const char *kind)
{
	const struct jvm_layout *layout = header->layout;
	uint64_t words = header_field(header, JVM_BLOB_FRAME_WORDS);
	uint64_t complete = header_field(header, JVM_BLOB_FRAME_COMPLETE);
	uint64_t code = header_field(header, JVM_BLOB_CODE);
	/* It is -1, in either width, in code that never has a settled frame. */
	bool is_ever_complete = complete < INT16_MAX;

	if (!strcmp(kind, "Interpreter"))
		return (struct jit_frame){ JIT_FRAME_INTERPRETED };
	if (strstr(kind, "adapter"))
		return (struct jit_frame){ JIT_FRAME_ADAPTER };
	if (words < 2 || words > MAX_FRAME_WORDS)
		return (struct jit_frame){ JIT_FRAME_UNKNOWN };
	code += layout->fields[JVM_BLOB_CODE].width < 8 ? start : 0;
	return (struct jit_frame){ JIT_FRAME_SIZED, 8 * words,
				   is_ever_complete ? code + complete : 0 };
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
	AUTO(free)
	char *name = is_method ? read_method_name(jvm, header_field(&header, JVM_NMETHOD_METHOD))
			       : xstrdup(kind);

	/* The code may have been freed while it was being read. */
	if (!name || !name[0] || jvm__read_identity(jvm, start) != identity)
		return false;
	*blob = (struct jvm_blob){ start, start + header_field(&header, JVM_BLOB_SIZE), identity,
				   frame_of(&header, start, kind), MOVE(name) };
	return true;
}
