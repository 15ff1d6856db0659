/* The functions whose names BPF has sent, by identity. */
#pragma once

#include "base/cursor.h"
#include "base/u64map.h"
#include "sections.h"

struct described_function {
	char *name, *file; /* UTF-8, as far as the language keeps to that */
	uint32_t first_line;
	uint32_t lines_format, lines_size;
	uint8_t lines[];
};

/* Zeroed is empty. What has not been used lately is forgotten. */
struct described {
	struct u64map recent, older;
	size_t memory; /* of the recent ones */
};

/* The next item that is not part of a description. False at the section's end. */
bool described__next_item(struct described *described, struct cursor *section,
			  struct frame_item *item);
/* Valid until the next call of either. */
const struct described_function *described__find(struct described *described, uint64_t identity);
void described__clear(struct described *described);
