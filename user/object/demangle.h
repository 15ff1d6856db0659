/* C++ and Rust symbol names, made readable. */
#pragma once

#include <stdbool.h>

bool is_mangled(const char *name);

/*
 * The readable name without its parameter list or Rust hash, which the caller frees; NULL if
 * `name` is not mangled or cannot be demangled within the limits.
 */
char *demangle(const char *name);
/* The same, with a C++ function's parameters. */
char *demangle_with_parameters(const char *name);
