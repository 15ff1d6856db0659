/* Files that are not what they claim to be. The sanitizers judge much of this. */
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "object/fixture.h"
#include "unwind/rules.h"

static void refuses_what_is_not_elf(void **state)
{
	char script[128] = "#!/bin/sh\n";
	struct image *image = NULL;

	assert_int_equal(image__from_memory(script, sizeof(script), &image), -ENOEXEC);
	assert_int_equal(image__from_memory(ELFMAG, SELFMAG, &image), -ENOEXEC);
	assert_int_equal(image__from_memory(NULL, 0, &image), -ENOEXEC);
	assert_int_equal(image__from_fd(-1, &image), -EBADF);
	assert_null(image);
}

/* Loads a terabyte of holes in which the symbols' names claim `claimed` bytes. */
static int load_sparse(uint64_t claimed)
{
	size_t size;
	AUTO(free) uint8_t *bytes = fixture_bytes("libtiny64.so", &size);
	const Elf64_Ehdr *header = (Elf64_Ehdr *)bytes;
	Elf64_Shdr *sections = (Elf64_Shdr *)(bytes + header->e_shoff);
	AUTO(close) int fd = memfd_create("sparse", MFD_CLOEXEC);
	AUTO(image__free) struct image *image = NULL;

	for (size_t i = 0; i < header->e_shnum; i++) {
		if (sections[i].sh_type == SHT_SYMTAB)
			sections[sections[i].sh_link].sh_size = claimed;
	}
	assert_int_equal(write(fd, bytes, size), size);
	assert_int_equal(ftruncate(fd, MIB * MIB), 0);
	return image__from_fd(fd, &image);
}

static void refuses_giant_and_sparse_tables(void **state)
{
	assert_int_equal(load_sparse(4 * KIB), 0);
	assert_int_equal(load_sparse(ELF_MAX_TABLE), -EFBIG);
	assert_int_equal(load_sparse(MIB * MIB / 2), -EFBIG);
}

static void query(struct image *image, size_t size, uint64_t *seed)
{
	for (int i = 0; i < 200; i++) {
		uint64_t file_off =
			i % 4 ? 0x1000 + fixture_random(seed) % 0x240 : fixture_random(seed) % size;
		struct image_symbol symbol;

		if (image__find_symbol(image, file_off, &symbol)) {
			assert_true(symbol.start_off <= file_off);
			assert_in_range(strlen(symbol.name), 1, size);
		}
		assert_true(rules__derive(NULL, image, file_off, i % 3).kind <= RULE_MALFORMED);
	}
}

static void survives_mutation(void **state)
{
	static const char *const names[] = { "program-ibt", "program-m32", "libtiny64.so",
					     "program-lld" };
	const char *rounds_text = getenv("FUZZ_ROUNDS");
	size_t rounds = rounds_text ? strtoul(rounds_text, NULL, 10) : 3000, loaded = 0;
	uint64_t seed = 1;

	for (size_t round = 0; round < rounds; round++) {
		size_t size;
		AUTO(free) uint8_t *bytes = fixture_bytes(names[round % ARRAY_SIZE(names)], &size);
		AUTO(image__free) struct image *image = NULL;

		if (round % 7 == 0) /* e_shoff, or e_shoff and e_flags of a 32-bit file */
			memset(bytes + (bytes[EI_CLASS] == ELFCLASS64 ? 40 : 32), 0, 8);
		for (size_t i = fixture_random(&seed) % 200; i; i--) {
			uint64_t value = fixture_random(&seed);

			memset(bytes + fixture_random(&seed) % (size - 8),
			       value & 0x100 ? 0xff : (uint8_t)value, value & 0xe00 ? 1 : 8);
		}
		if (round % 11 == 0)
			size = 1 + fixture_random(&seed) % size;
		int err = image__from_memory(bytes, size, &image);

		assert_true(!err || err == -ENOEXEC || err == -EFBIG);
		if (!err)
			query(image, size, &seed);
		loaded += !err;
	}
	assert_true(loaded > rounds / 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(refuses_what_is_not_elf),
		cmocka_unit_test(refuses_giant_and_sparse_tables),
		cmocka_unit_test(survives_mutation),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
