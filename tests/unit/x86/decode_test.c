/* The instruction decoder against objdump, on all of libc. */
#include "x86/decode.h"

#include <stdlib.h>

#include "object/fixture.h"

static enum x86_flow flow_of(const char *text)
{
	if (!strncmp(text, "notrack ", 8) || !strncmp(text, "repz ", 5) ||
	    !strncmp(text, "bnd ", 4))
		text = strchr(text, ' ') + 1;
	if (!strncmp(text, "jmp", 3))
		return strstr(text, " *") ? X86_JUMP_INDIRECT : X86_JUMP;
	if (text[0] == 'j' || !strncmp(text, "loop", 4))
		return X86_BRANCH;
	if (!strncmp(text, "hlt", 3) || !strncmp(text, "ud2", 3) || !strncmp(text, "int3", 4))
		return X86_STOP;
	if (!strncmp(text, "ret", 3))
		return X86_RETURN;
	return strstr(text, "call ") && !strstr(text, "syscall ") ? X86_CALL : X86_NEXT;
}

static void compare_file(const char *path, uint8_t word)
{
	FILE *listing =
		fixture_tool(path, "objdump -d --insn-width=15 \"$F\" | grep '^ ' | cut -f2-");
	char line[1024];
	size_t count = 0;

	for (; fgets(line, sizeof(line), listing); count++) {
		uint8_t bytes[32] = { 0 };
		size_t size = 0;
		struct x86_insn insn;

		for (const char *at = line; size < 15 && *at > ' '; at += 3)
			bytes[size++] = strtoul(at, NULL, 16);
		struct cursor c = cursor__over(bytes, sizeof(bytes));

		if (bytes[0] == 0x9b) /* objdump joins fwait to the next instruction */
			continue;
		if (!x86__decode(&c, word, &insn) || insn.size != size ||
		    insn.flow != flow_of(strchr(line, '\t') + 1))
			fail_msg("%s", line);
		c = cursor__over(bytes, size - 1);
		assert_false(x86__decode(&c, word, &insn));
	}
	pclose(listing);
	assert_true(count > 100000);
}

static void decodes_64bit_code(void **state)
{
	compare_file("/lib/x86_64-linux-gnu/libc.so.6", 8);
}

static void decodes_32bit_code(void **state)
{
	compare_file("/usr/lib32/libc.so.6", 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(decodes_64bit_code),
		cmocka_unit_test(decodes_32bit_code),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
