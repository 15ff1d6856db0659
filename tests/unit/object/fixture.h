/* Shared by the tests of images and of unwinding. Each function fails the test on an error. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "object/image.h"

/* The generated file `name`, beside the test program, unless `name` is absolute. Caller frees. */
char *fixture_path(const char *name);
struct image *fixture_image(const char *name);
uint8_t *fixture_bytes(const char *name, size_t *size);
/* The output of a shell command in which $F is the fixture's path. */
FILE *fixture_tool(const char *name, const char *command);
/* The first number, in hexadecimal, that such a command prints. */
uint64_t fixture_number(const char *name, const char *command);
/* The file offset of a symbol, according to objdump. */
uint64_t fixture_offset(const char *name, const char *symbol);
/* "" for no name. */
const char *fixture_name_at(const struct image *image, uint64_t file_off);
/* The same sequence for the same non-zero seed. */
uint64_t fixture_random(uint64_t *seed);
