/* Two places in Ruby that a stripped file has no symbols for. Exported functions lead to them. */
#pragma once

#include "object/symtab.h"

void ruby_landmarks__find(struct symtab *symtab, struct elf_file *elf);
