/* The options of the commands that list source and instructions. */
#pragma once

#include "annotation/listing.h"

/* Each takes `optarg`: zero, or EXIT_USAGE, reported. */
int parse_syntax(const char *command, enum x86_syntax *syntax);
int parse_source_dir(const char *command, const char **folder);

/* clang-format off */
#define SYNTAX_LONG_OPTION { "disassembler-style", required_argument, NULL, 'M' }
/* clang-format on */
