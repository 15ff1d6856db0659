/* A folder for one test. */
#pragma once

#include "recording/tape.h"

/* For cmocka: the state is the folder's path. */
int scratch_create(void **state);
int scratch_remove(void **state);
#define scratch_test(test) cmocka_unit_test_setup_teardown(test, scratch_create, scratch_remove)
