/*
 * Puts records in order of time. perf empties each CPU's buffer in turn, and marks the end of each
 * round. Whatever is no later than the latest record of the round before has then been written.
 */
#pragma once

#include "base/vec.h"
#include "perfdata/format.h"

struct order_entry {
	uint64_t time_ns;
	uint32_t round; /* index into `rounds` */
	uint32_t at;
};

/* Zeroed is empty. */
struct order {
	VEC(uint8_t) rounds[2]; /* the records of this round and of the one before */
	uint32_t current;
	bool keeps_order; /* for the caller to set: records come out as they went in */
	VEC(struct order_entry) entries, scratch;
	size_t taken, ready;
	uint64_t latest_ns, previous_latest_ns;
};

/* Copies the record. Call it only after order__next has returned false. */
void order__add(struct order *order, const struct perf_record *record);
/* Old files mark no rounds: one must then be ended here, to bound the memory. */
bool order__is_full(const struct order *order);
void order__end_round(struct order *order, bool is_last);
/* The earliest record that is safe to use. Its body is valid until the next order__add. */
bool order__next(struct order *order, struct perf_record *record);
/* The earliest time in the queue, or 0. */
uint64_t order__earliest_ns(const struct order *order);
void order__release(struct order *order);
