/* Copies stacks from one catalog to another. Either may be reset between calls. */
#pragma once

#include "event/stack_fold.h"

struct stack_copier {
	struct stack_fold fold;
	const struct catalog *from;
	struct catalog *to;
	uint64_t generation; /* of `to` */
};

struct stack_copier stack_copier__new(const struct catalog *from, struct catalog *to);
uint32_t stack_copier__copy(struct stack_copier *copier, uint32_t stack);
void stack_copier__release(struct stack_copier *copier);
