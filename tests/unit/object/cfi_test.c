/* The call frame interpreter against libdw, on every row of real files. */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <unistd.h>

#include "object/cfi.h"
#include "object/fixture.h"
#include "object/image_parts.h"

static void compare_register(Dwarf_Frame *frame, int column, const struct cfi_value *ours)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	assert_int_equal(dwarf_frame_register(frame, column, room, &ops, &count), 0);
	if (!count) { /* libdw fills in the ABI's defaults */
		assert_true(ours->how == CFI_SAME || ours->how == CFI_UNDEFINED);
	} else if (ops != room) {
		assert_true(ours->how == CFI_AT_EXPRESSION || ours->how == CFI_IS_EXPRESSION);
	} else if (ops[0].atom == DW_OP_regx) {
		assert_int_equal(ours->how, CFI_REGISTER);
	} else {
		assert_true(ours->how == CFI_AT_OFFSET || ours->how == CFI_IS_OFFSET);
		assert_int_equal(ours->offset, count > 1 ? ops[1].number : 0);
	}
}

/* Returns where the row ends. */
static uint64_t compare_row(Dwarf_CFI *reference, const struct eh_frame *eh, uint64_t vaddr)
{
	AUTO(free) Dwarf_Frame *frame = NULL;
	struct cfi_row row;
	Dwarf_Addr end;
	Dwarf_Op *ops;
	size_t count;
	bool is_signal_frame;

	assert_true(cfi__row(eh, eh_frame__find(eh, vaddr), vaddr, &row));
	assert_int_equal(dwarf_cfi_addrframe(reference, vaddr, &frame), 0);
	int return_column = dwarf_frame_info(frame, NULL, &end, &is_signal_frame);

	assert_int_equal(row.is_signal_frame, is_signal_frame);
	assert_int_equal(dwarf_frame_cfa(frame, &ops, &count), 0);
	if (count == 1 && ops[0].atom == DW_OP_bregx) {
		assert_int_equal(row.cfa.how, CFI_REGISTER);
		assert_int_equal(row.cfa.reg, reg_from_dwarf(ops[0].number, eh->word));
		assert_int_equal(row.cfa.offset, ops[0].number2);
	} else {
		assert_int_equal(row.cfa.how, CFI_IS_EXPRESSION);
	}
	for (int column = 0; column <= return_column; column++) {
		enum reg reg = reg_from_dwarf(column, eh->word);

		if (reg != REG_NUM_SP)
			compare_register(frame, column, &row.regs[reg]);
	}
	return end;
}

static void compare_file(const char *path)
{
	AUTO(image__free) struct image *image = fixture_image(path);
	AUTO(close) int fd = open(path, O_RDONLY | O_CLOEXEC);
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	Dwarf_CFI *reference = dwarf_getcfi_elf(elf);

	assert_non_null(reference);
	assert_int_equal(image->eh_frame.ranges.count,
			 fixture_number(path, "printf %x $(readelf -wNf \"$F\" | grep ' FDE ' | "
					      "grep -vc '=\\(.*\\)\\.\\.\\1$')"));
	vec_for_each(range, &image->eh_frame.ranges) {
		for (uint64_t at = range->start; at < range->start + range->size;)
			at = compare_row(reference, &image->eh_frame, at);
	}
	dwarf_cfi_end(reference);
	elf_end(elf);
}

static void agrees_on_libc(void **state)
{
	compare_file("/lib/x86_64-linux-gnu/libc.so.6");
}

static void agrees_on_32bit_libc(void **state)
{
	compare_file("/usr/lib32/libc.so.6");
}

static void agrees_on_cc1plus(void **state)
{
	FILE *output = fixture_tool("/", "g++ -print-prog-name=cc1plus");
	char path[4096];

	assert_int_equal(fscanf(output, "%4095[^\n]", path), 1);
	pclose(output);
	compare_file(path);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(agrees_on_libc),
		cmocka_unit_test(agrees_on_32bit_libc),
		cmocka_unit_test(agrees_on_cc1plus),
	};

	elf_version(EV_CURRENT);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
