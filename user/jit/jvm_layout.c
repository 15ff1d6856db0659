#include "jit/jvm_layout.h"

#include <unistd.h>

#define MAX_ENTRIES 8192
#define MAX_WORD 48

/* VMStructEntry and VMTypeEntry, which have kept this shape since Java 6. */
struct field_entry {
	uint64_t type, name, own_type;
	uint32_t is_static;
	uint64_t offset, address;
};

struct type_entry {
	uint64_t name, base;
	uint32_t kinds[3];
	uint64_t size;
};

/* Some fields have moved or changed their names between versions. */
static const struct {
	const char *type, *name;
	enum jvm_field field;
	uint8_t width;
} WANTED[] = {
	{ "CodeCache", "_heaps", JVM_HEAPS, 8 },
	{ "CodeCache", "_heap", JVM_ONLY_HEAP, 8 },
	{ "GrowableArrayBase", "_len", JVM_ARRAY_LENGTH, 4 },
	{ "GenericGrowableArray", "_len", JVM_ARRAY_LENGTH, 4 },
	{ "GrowableArray<int>", "_data", JVM_ARRAY_ITEMS, 8 },
	{ "CodeHeap", "_memory", JVM_HEAP_MEMORY, 8 },
	{ "CodeHeap", "_segmap", JVM_HEAP_SEGMENT_MAP, 8 },
	{ "CodeHeap", "_log2_segment_size", JVM_HEAP_SEGMENT_SHIFT, 4 },
	{ "VirtualSpace", "_low_boundary", JVM_SPACE_LOW, 8 },
	{ "VirtualSpace", "_high_boundary", JVM_SPACE_HIGH, 8 },
	{ "HeapBlock::Header", "_used", JVM_BLOCK_USED, 1 },
	{ "CodeBlob", "_name", JVM_BLOB_NAME, 8 },
	{ "CodeBlob", "_size", JVM_BLOB_SIZE, 4 },
	{ "CodeBlob", "_frame_size", JVM_BLOB_FRAME_WORDS, 4 },
	{ "CodeBlob", "_frame_complete_offset", JVM_BLOB_FRAME_COMPLETE, 4 },
	{ "CodeBlob", "_code_begin", JVM_BLOB_CODE, 8 },
	{ "CodeBlob", "_code_offset", JVM_BLOB_CODE, 4 },
	{ "CompiledMethod", "_method", JVM_NMETHOD_METHOD, 8 },
	{ "nmethod", "_method", JVM_NMETHOD_METHOD, 8 },
	{ "nmethod", "_compile_id", JVM_NMETHOD_ID, 4 },
	{ "Method", "_constMethod", JVM_METHOD_CONST, 8 },
	{ "ConstMethod", "_constants", JVM_CONST_POOL, 8 },
	{ "ConstMethod", "_name_index", JVM_CONST_NAME, 2 },
	{ "ConstMethod", "_signature_index", JVM_CONST_SIGNATURE, 2 },
	{ "ConstantPool", "_pool_holder", JVM_POOL_CLASS, 8 },
	{ "Klass", "_name", JVM_CLASS_NAME, 8 },
	{ "InstanceKlass", "_constants", JVM_CLASS_POOL, 8 },
	{ "InstanceKlass", "_source_file_name_index", JVM_CLASS_SOURCE, 2 },
	{ "ConstantPool", "_source_file_name_index", JVM_POOL_SOURCE, 2 },
	{ "ConstMethod", "_code_size", JVM_CONST_CODE_SIZE, 2 },
	{ "ConstMethod", "_flags", JVM_CONST_FLAGS, 1 },
	{ "ConstMethod", "_flags._flags", JVM_CONST_FLAGS, 1 },
	{ "nmethod", "_scopes_pcs_offset", JVM_NMETHOD_POINTS, 4 },
	{ "nmethod", "_scopes_data_offset", JVM_NMETHOD_SCOPES, 4 },
	{ "CompiledMethod", "_scopes_data_begin", JVM_NMETHOD_SCOPES, 8 },
	{ "nmethod", "_dependencies_offset", JVM_NMETHOD_DEPENDENCIES, 4 },
	{ "nmethod", "_metadata_offset", JVM_NMETHOD_METADATA, 4 },
	{ "nmethod", "_immutable_data", JVM_NMETHOD_IMMUTABLE, 8 },
	{ "nmethod", "_immutable_data_size", JVM_NMETHOD_IMMUTABLE_SIZE, 4 },
	{ "CodeBlob", "_data_offset", JVM_BLOB_DATA, 4 },
	{ "CodeBlob", "_mutable_data", JVM_BLOB_MUTABLE, 8 },
	{ "CodeBlob", "_relocation_size", JVM_BLOB_RELOCATION_SIZE, 4 },
	{ "Abstract_VM_Version", "_vm_major_version", JVM_VERSION, 4 },
	{ "PerfMemory", "_start", JVM_COUNTERS, 8 },
	{ "Symbol", "_length", JVM_SYMBOL_LENGTH, 2 },
	{ "Symbol", "_body", JVM_SYMBOL_BODY, 1 },
};

uint64_t jvm_read_number(int memory_fd, uint64_t address, size_t width)
{
	uint64_t value = 0;

	return pread(memory_fd, &value, width, (off_t)address) == (ssize_t)width ? value : 0;
}

void jvm_read_text(int memory_fd, uint64_t address, char *text, size_t size)
{
	ssize_t got = pread(memory_fd, text, size - 1, (off_t)address);

	text[got > 0 ? got : 0] = 0;
}

static void note_field(struct jvm_layout *layout, int fd, const struct field_entry *entry)
{
	char type[MAX_WORD], name[MAX_WORD], own_type[MAX_WORD];

	jvm_read_text(fd, entry->type, type, sizeof(type));
	jvm_read_text(fd, entry->name, name, sizeof(name));
	for (size_t i = 0; i < ARRAY_SIZE(WANTED); i++) {
		if (strcmp(type, WANTED[i].type) || strcmp(name, WANTED[i].name))
			continue;
		jvm_read_text(fd, entry->own_type, own_type, sizeof(own_type));
		bool has_shrunk = WANTED[i].width > 2 &&
				  (strstr(own_type, "int16_t") || !strcmp(own_type, "u2"));

		layout->fields[WANTED[i].field].place =
			entry->is_static ? entry->address : entry->offset;
		layout->fields[WANTED[i].field].width = has_shrunk ? 2 : WANTED[i].width;
	}
}

static void note_type(struct jvm_layout *layout, int fd, const struct type_entry *entry)
{
	char name[MAX_WORD];

	jvm_read_text(fd, entry->name, name, sizeof(name));
	if (!strcmp(name, "HeapBlock"))
		layout->block_size = entry->size;
	else if (!strcmp(name, "ConstantPool"))
		layout->pool_size = entry->size;
	else if (!strcmp(name, "ConstMethod"))
		layout->const_size = entry->size;
}

static bool read_entry(int fd, uint64_t table, size_t index, void *entry, size_t size)
{
	return index < MAX_ENTRIES &&
	       pread(fd, entry, size, (off_t)(table + index * size)) == (ssize_t)size;
}

bool jvm_layout__read(struct jvm_layout *layout, int memory_fd, struct jvm_tables tables)
{
	uint64_t fields = jvm_read_number(memory_fd, tables.fields, 8);
	uint64_t types = jvm_read_number(memory_fd, tables.types, 8);
	struct field_entry field;
	struct type_entry type;

	*layout = (struct jvm_layout){ 0 };
	for (size_t i = 0; read_entry(memory_fd, fields, i, &field, sizeof(field)) && field.type;
	     i++)
		note_field(layout, memory_fd, &field);
	for (size_t i = 0; read_entry(memory_fd, types, i, &type, sizeof(type)) && type.name; i++)
		note_type(layout, memory_fd, &type);
	for (size_t i = JVM_ARRAY_LENGTH; i < JVM_FIELD_COUNT; i++) {
		if (!layout->fields[i].width)
			return false;
	}
	return layout->block_size && layout->pool_size;
}
