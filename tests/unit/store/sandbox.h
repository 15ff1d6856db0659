/* A temporary working folder that is also the home, for tests of the store. */
#pragma once

#include "object/fixture.h"

int sandbox_enter(void **state);
int sandbox_leave(void **state);
#define SANDBOX_TEST(test) cmocka_unit_test_setup_teardown(test, sandbox_enter, sandbox_leave)

/* Runs a shell command that must succeed. $F is the folder of fixtures; `put FROM TO` copies. */
PRINTF_LIKE(1, 2) void shell(const char *format, ...);
