/*
 * Complaints about a command line. Each prints the fault, points to `truestack COMMAND --help` and
 * returns EXIT_USAGE.
 */
#pragma once

#include <getopt.h>

#include "base/util.h"
#include "cli/commands.h"

PRINTF_LIKE(2, 3) int usage_error(const char *command, const char *format, ...);

/*
 * For a result of `?` or `:` from getopt_long, whose option string must start with ":" or "+:".
 * argv[0] is the command.
 */
int usage_bad_option(int result, char **argv);
