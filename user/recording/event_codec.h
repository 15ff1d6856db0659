/* The records of the source's description and of every event but the sample, in both directions. */
#pragma once

#include "event/event.h"
#include "recording/record.h"

/* What the next event is stored relative to. Zeroed at the start of each chunk. */
struct event_base {
	uint64_t time_ns, address;
};

/* Appends a record to `out`; `scratch` is working space. */
void event_encode(const struct event *event, struct event_base *base, struct bytes *scratch,
		  struct bytes *out);

enum decoded {
	DECODED_EVENT,
	DECODED_UNKNOWN, /* a record type or a kind of loss from a later version */
	DECODED_MALFORMED,
};

/* The event's strings point into the record. */
enum decoded event_decode(struct record *record, struct event_base *base, struct event *event);

void info_encode(const struct source_info *info, struct bytes *body);
/* The strings point into the body. False if it is malformed. */
bool info_decode(struct cursor *body, struct source_info *info);
