/* Reads ELF symbol tables into a symtab. */
#include <errno.h>

#include "base/hash.h"
#include "object/symtab.h"

#define BATCH 2048
#define VERSION_HIDDEN 0x8000

struct table {
	uint64_t symbols_off, count;
	uint64_t strings_off, strings_size;
	uint64_t versions_off; /* or 0 */
};

static size_t symbol_size(const struct elf_file *elf)
{
	return elf->word == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

/* Zeroed is before the table's first symbol. */
struct batch {
	uint64_t end; /* the index after its last symbol */
	size_t count;
	Elf64_Sym symbols[BATCH];
};

/* False at the end of the table, and if it cannot be read. */
static bool read_batch(struct elf_file *elf, const struct table *table, struct batch *batch)
{
	size_t size = symbol_size(elf), count = min_u64(BATCH, table->count - batch->end);

	if (!count || !elf_file__read(elf, table->symbols_off + batch->end * size, batch->symbols,
				      count * size))
		return false;
	batch->count = count;
	batch->end += count;
	while (elf->word != 8 && count--) {
		Elf32_Sym s;

		memcpy(&s, (char *)batch->symbols + count * size, size);
		batch->symbols[count] = (Elf64_Sym){ s.st_name,	 s.st_info,  s.st_other,
						     s.st_shndx, s.st_value, s.st_size };
	}
	return true;
}

/* The distance from the symbol to the end of the code that holds it; 0 if it is not code. */
static uint64_t room_for(const struct elf_file *elf, const Elf64_Sym *symbol)
{
	int type = ELF64_ST_TYPE(symbol->st_info);
	bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
	uint64_t file_off;

	if (symbol->st_shndx == SHN_UNDEF || (!is_function && type != STT_NOTYPE))
		return 0;
	if (symbol->st_shndx >= elf->sections.count)
		return is_function ? elf_file__locate(elf, symbol->st_value, &file_off) : 0;
	const Elf64_Shdr *section = &elf->sections.items[symbol->st_shndx];
	uint64_t into = symbol->st_value - section->sh_addr;

	if (!(section->sh_flags & SHF_EXECINSTR) || into >= section->sh_size)
		return 0;
	return section->sh_size - into;
}

/* Assemblers' local labels and ARM's mapping symbols name no function. */
static bool is_marker(const char *name, const Elf64_Sym *symbol)
{
	return !name[0] ||
	       (ELF64_ST_TYPE(symbol->st_info) == STT_NOTYPE && (name[0] == '.' || name[0] == '$'));
}

static void note_landmark(struct symtab *symtab, const Elf64_Sym *symbol, const char *name)
{
	static const char *const names[LANDMARK_COUNT] = {
		[LANDMARK_CPYTHON] = "_PyEval_EvalFrameDefault",
		[LANDMARK_V8] = "_ZN2v87Isolate5EnterEv",
		[LANDMARK_HOTSPOT_FIELDS] = "gHotSpotVMStructs",
		[LANDMARK_HOTSPOT_TYPES] = "gHotSpotVMTypes",
		[LANDMARK_PHP] = "execute_ex",
		[LANDMARK_LUAJIT] = "luaJIT_setmode",
		[LANDMARK_BEAM] = "enif_make_atom",
		[LANDMARK_PYTHON_STATE] = "_PyRuntime",
		[LANDMARK_PYTHON_CODE_TYPE] = "PyCode_Type",
		[LANDMARK_PYTHON_VERSION] = "Py_Version",
		[LANDMARK_PYTHON_3_9] = "PyFrame_GetBack",
		[LANDMARK_PYTHON_3_10] = "Py_NewRef",
		[LANDMARK_PHP_STATE] = "executor_globals",
		[LANDMARK_PHP_VERSION] = "php_version_id",
		[LANDMARK_PHP_8_0] = "zend_observer_fcall_register",
		[LANDMARK_PHP_8_1] = "zend_fiber_switch_context",
		[LANDMARK_PHP_8_2] = "zend_atomic_bool_store",
		[LANDMARK_V8_MAJOR] = "_ZN2v88internal7Version6major_E",
		[LANDMARK_V8_MINOR] = "_ZN2v88internal7Version6minor_E",
		[LANDMARK_V8_SHARED] = "v8dbg_class_JSFunction__shared__SharedFunctionInfo",
		[LANDMARK_V8_SHARED_TYPE] =
			"v8dbg_type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE",
		[LANDMARK_V8_BYTECODE_SIZES] =
			"_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE",
		[LANDMARK_RUBY] = "rb_vm_exec",
		[LANDMARK_RUBY_SYMBOLS] = "ruby_global_symbols",
		[LANDMARK_RUBY_VERSION] = "ruby_api_version",
		[LANDMARK_RUBY_EVAL] = "rb_iseq_eval",
		[LANDMARK_RUBY_NAME] = "rb_id2str",
		[LANDMARK_MAKECONTEXT] = "makecontext",
		[LANDMARK_MAKE_FCONTEXT] = "make_fcontext",
		[LANDMARK_HOTSPOT_MARKINGS] = "_ZN9CodeCache9_gc_epochE",
		[LANDMARK_HOTSPOT_SWEEPS] = "_ZN14NMethodSweeper11_traversalsE",
		[LANDMARK_HOTSPOT_SWEPT] = "_ZN14NMethodSweeper5_seenE",
		[LANDMARK_HOTSPOT_REDEFINITIONS] = "_ZN11JvmtiExport19_redefinition_countE",
		[LANDMARK_HOTSPOT_HAS_REDEFINED] = "_ZN11JvmtiExport22_has_redefined_a_classE",
	};

	for (size_t i = 0; symbol->st_shndx != SHN_UNDEF && i < LANDMARK_COUNT; i++) {
		if (name[0] == names[i][0] && !strcmp(name, names[i]))
			symtab->landmarks[i] = symbol->st_value;
	}
}

static void add_symbol(struct symtab *symtab, struct elf_file *elf, const Elf64_Sym *symbol,
		       char *name, uint16_t version)
{
	uint64_t room = min_u64(room_for(elf, symbol), UINT32_MAX);

	note_landmark(symtab, symbol, name);
	if (!room || is_marker(name, symbol))
		return;
	const char *at_sign = memchr(name, '@', strnlen(name, SYMTAB_MAX_NAME));
	int binding = ELF64_ST_BIND(symbol->st_info);
	struct symtab_entry entry = {
		.start = symbol->st_value,
		.name = name,
		.size = symbol->st_size ? min_u64(symbol->st_size, room) : room,
		.flags = (binding == STB_LOCAL ? SYMBOL_LOCAL : 0) |
			 (binding == STB_WEAK ? SYMBOL_WEAK : 0) |
			 (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC ? SYMBOL_RESOLVER : 0) |
			 (symbol->st_size ? 0 : SYMBOL_SIZELESS) |
			 (version & VERSION_HIDDEN ? SYMBOL_OLD_VERSION : 0),
	};

	if (at_sign && at_sign != name && strncmp(at_sign, "@plt", 4))
		entry.flags |= SYMBOL_VERSIONED | (at_sign[1] == '@' ? 0 : SYMBOL_OLD_VERSION);
	if (elf->machine == EM_ARM) /* the low bit selects Thumb */
		entry.start &= ~1ULL;
	if (symtab->entries.count < SYMTAB_MAX_SYMBOLS)
		vec_push(&symtab->entries, entry);
	else
		elf->error = -EFBIG;
}

static void add_table(struct symtab *symtab, struct elf_file *elf, const struct table *table)
{
	size_t size = symbol_size(elf);

	if (!table->count || table->symbols_off > elf->size || table->count > elf->size / size)
		return;
	if (table->count > ELF_MAX_TABLE / size) {
		elf->error = -EFBIG;
		return;
	}
	char *strings = elf_file__load(elf, table->strings_off, table->strings_size);
	AUTO(free) struct batch *batch = xcalloc(1, sizeof(*batch));

	if (!strings)
		return;
	symtab__adopt(symtab, strings, table->strings_size);
	while (read_batch(elf, table, batch)) {
		uint16_t versions[BATCH] = { 0 };

		if (table->versions_off)
			elf_file__read(elf, table->versions_off + (batch->end - batch->count) * 2,
				       versions, batch->count * 2);
		for (size_t i = 0; i < batch->count; i++) {
			const Elf64_Sym *symbol = &batch->symbols[i];

			if (symbol->st_name < table->strings_size)
				add_symbol(symtab, elf, symbol, strings + symbol->st_name,
					   versions[i]);
		}
	}
}

static const Elf64_Shdr *section_of_type(const struct elf_file *elf, uint32_t type)
{
	for (size_t i = 0; i < elf->sections.count; i++) {
		const Elf64_Shdr *section = &elf->sections.items[i];

		if (section->sh_type == type)
			return section;
	}
	return NULL;
}

/* Its count is 0 if there is none. */
static struct table table_in_section(const struct elf_file *elf, uint32_t type)
{
	const Elf64_Shdr *symbols = section_of_type(elf, type);
	const Elf64_Shdr *versions = section_of_type(elf, SHT_GNU_versym);

	if (!symbols || symbols->sh_link >= elf->sections.count)
		return (struct table){ 0 };
	const Elf64_Shdr *strings = &elf->sections.items[symbols->sh_link];

	return (struct table){
		.symbols_off = symbols->sh_offset,
		.count = symbols->sh_size / symbol_size(elf),
		.strings_off = strings->sh_offset,
		.strings_size = strings->sh_size,
		.versions_off = versions && type == SHT_DYNSYM ? versions->sh_offset : 0,
	};
}

/* A sum over the places of the table's global functions. It does not depend on their order. */
static uint64_t digest_of_exports(struct elf_file *elf, const struct table *table)
{
	AUTO(free) struct batch *batch = xcalloc(1, sizeof(*batch));
	uint64_t sum = 0;

	while (batch->end < SYMTAB_MAX_SYMBOLS && read_batch(elf, table, batch)) {
		for (size_t i = 0; i < batch->count; i++) {
			const Elf64_Sym *symbol = &batch->symbols[i];

			if (ELF64_ST_BIND(symbol->st_info) != STB_LOCAL && room_for(elf, symbol))
				sum += hash_u64(symbol->st_value);
		}
	}
	return sum;
}

/* A large program that exports everything, as Node does, would have all its names twice. */
static bool is_repeated(struct elf_file *elf, const struct table *exports, const struct table *all)
{
	return all->count && exports->strings_size > MIB &&
	       digest_of_exports(elf, exports) == digest_of_exports(elf, all);
}

/* The last symbol ends the chain that starts furthest along. */
static uint64_t count_by_gnu_hash(struct elf_file *elf, uint64_t file_off)
{
	struct {
		uint32_t buckets, first_symbol, bloom_words, bloom_shift;
	} header;
	uint64_t last = 0;
	uint32_t link = 0;

	if (!elf_file__read(elf, file_off, &header, sizeof(header)))
		return 0;
	file_off += sizeof(header) + (uint64_t)header.bloom_words * elf->word;
	AUTO(free) uint32_t *buckets = elf_file__load(elf, file_off, header.buckets * 4ULL);

	for (size_t i = 0; buckets && i < header.buckets; i++)
		last = max_u64(last, buckets[i]);
	if (!last || last < header.first_symbol)
		return 0;
	file_off += (header.buckets + last - header.first_symbol) * 4;
	for (size_t i = 0; i < BATCH && elf_file__read(elf, file_off + i * 4, &link, 4); i++) {
		if (link & 1)
			return last + i + 1;
	}
	return 0;
}

static void add_dynamic(struct symtab *symtab, struct elf_file *elf, const Elf64_Phdr *segment)
{
	size_t size = min_u64(segment->p_filesz, 64 * KIB);
	AUTO(free) void *bytes = elf_file__load(elf, segment->p_offset, size);
	struct cursor c = cursor__over(bytes, size);
	struct table table = { .symbols_off = UINT64_MAX, .strings_off = UINT64_MAX };
	uint64_t tag, file_off, gnu_hash_off = UINT64_MAX;
	uint32_t hash[2];

	while ((tag = cursor__uint(&c, elf->word)) != DT_NULL) {
		uint64_t value = cursor__uint(&c, elf->word);

		if (tag == DT_STRSZ)
			table.strings_size = value;
		else if (!elf_file__locate(elf, value, &file_off))
			continue;
		else if (tag == DT_SYMTAB)
			table.symbols_off = file_off;
		else if (tag == DT_STRTAB)
			table.strings_off = file_off;
		else if (tag == DT_VERSYM)
			table.versions_off = file_off;
		else if (tag == DT_GNU_HASH)
			gnu_hash_off = file_off;
		else if (tag == DT_HASH && elf_file__read(elf, file_off, hash, sizeof(hash)))
			table.count = hash[1];
	}
	table.count = table.count ?: count_by_gnu_hash(elf, gnu_hash_off);
	add_table(symtab, elf, &table);
}

/* GNU ld cannot fold. The linkers that can leave their mark. */
static bool linker_folds(struct elf_file *elf)
{
	const Elf64_Shdr *section = elf_file__section(elf, ".comment");
	AUTO(free)
	char *comment =
		section && section->sh_size <= 64 * KIB ? elf_file__load_extra(elf, section) : NULL;

	return elf_file__section(elf, ".note.gnu.gold-version") ||
	       (comment && (memmem(comment, section->sh_size, "LLD ", 4) ||
			    memmem(comment, section->sh_size, "mold ", 5)));
}

void symtab__add_elf(struct symtab *symtab, struct elf_file *elf)
{
	const Elf64_Phdr *dynamic = elf_file__segment(elf, PT_DYNAMIC);
	struct table all = table_in_section(elf, SHT_SYMTAB),
		     exports = table_in_section(elf, SHT_DYNSYM);

	symtab->linker_folds |= linker_folds(elf);
	add_table(symtab, elf, &all);
	if (!is_repeated(elf, &exports, &all))
		add_table(symtab, elf, &exports);
	if (dynamic && !elf->sections.count)
		add_dynamic(symtab, elf, dynamic);
}
