#include "object/fixture.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

char *fixture_path(const char *name)
{
	AUTO(free) char *self = realpath("/proc/self/exe", NULL);

	assert_non_null(self);
	return name[0] == '/' ? xstrdup(name) : xasprintf("%s/fixtures/%s", dirname(self), name);
}

struct image *fixture_image(const char *name)
{
	AUTO(free) char *path = fixture_path(name);
	AUTO(close) int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct image *image = NULL;

	assert_int_equal(image__from_fd(fd, &image), 0);
	return image;
}

uint8_t *fixture_bytes(const char *name, size_t *size)
{
	AUTO(free) char *path = fixture_path(name);
	AUTO(close) int fd = open(path, O_RDONLY | O_CLOEXEC);

	assert_true(fd >= 0);
	*size = lseek(fd, 0, SEEK_END);
	uint8_t *bytes = xmalloc(*size);

	assert_int_equal(pread(fd, bytes, *size, 0), *size);
	return bytes;
}

FILE *fixture_tool(const char *name, const char *command)
{
	AUTO(free) char *path = fixture_path(name);

	setenv("F", path, 1);
	setenv("LC_ALL", "C", 1);
	FILE *output = popen(command, "r");

	assert_non_null(output);
	return output;
}

uint64_t fixture_number(const char *name, const char *command)
{
	FILE *output = fixture_tool(name, command);
	char line[64] = "";

	assert_non_null(fgets(line, sizeof(line), output));
	pclose(output);
	return strtoull(line, NULL, 16);
}

uint64_t fixture_offset(const char *name, const char *symbol)
{
	AUTO(free)
	char *command = xasprintf("objdump -F --disassemble=%s \"$F\" | "
				  "sed -n 's/^[0-9a-f]* <.*File Offset: \\(.*\\)):$/\\1/p'",
				  symbol);

	return fixture_number(name, command);
}

const char *fixture_name_at(const struct image *image, uint64_t file_off)
{
	struct image_symbol symbol;

	return image__find_symbol(image, file_off, &symbol) ? symbol.name : "";
}

uint64_t fixture_random(uint64_t *seed)
{
	*seed ^= *seed << 13;
	*seed ^= *seed >> 7;
	*seed ^= *seed << 17;
	return *seed;
}
