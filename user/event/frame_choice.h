/* `--frames`: takes out of each stack the frames that are not asked for. */
#pragma once

#include "event/event.h"
#include "event/stack_fold.h"

enum frame_choice {
	FRAMES_LANGUAGE,
	FRAMES_ALL,
	FRAMES_NATIVE,
};

struct frame_choice_sink {
	struct sink sink;
	struct sink *next;
	struct catalog *catalog;
	enum frame_choice choice;
	struct stack_fold stacks;
};

struct frame_choice_sink frame_choice_sink(enum frame_choice choice, struct catalog *catalog,
					   struct sink *next);
void frame_choice_sink__release(struct frame_choice_sink *sink);
