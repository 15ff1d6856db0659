/*
 * A chunk's samples and the threads that they were taken in, in both directions. Neither table
 * depends on an earlier chunk, so damage cannot give a sample another thread's name.
 */
#pragma once

#include "base/u64map.h"
#include "event/event.h"
#include "recording/record.h"

/* The sample's user and kernel stacks, as references into the file's table. */
struct stack_refs {
	uint64_t user, kernel;
};

/* Zeroed is empty. */
struct sample_encoder {
	struct table_out threads, samples;
	VEC(struct written_thread) written;
	struct u64map by_tid; /* the number of the thread's latest row, from 1 */
	struct cpu_slot slots[CPU_SLOTS];
};

void sample_encoder__add(struct sample_encoder *encoder, const struct event *event,
			 struct stack_refs refs);
size_t sample_encoder__pending(const struct sample_encoder *encoder);
void sample_encoder__emit(struct sample_encoder *encoder, struct chunk_body *out);
void sample_encoder__release(struct sample_encoder *encoder);

/* Zeroed is empty. */
struct sample_decoder {
	VEC(struct read_thread) threads;
	struct table_in samples; /* `rows` counts down */
	struct cpu_slot slots[CPU_SLOTS];
};

void sample_decoder__start_chunk(struct sample_decoder *decoder);
/* For RECORD_THREADS and RECORD_SAMPLES. Both of these give false for malformed input. */
bool sample_decoder__read(struct sample_decoder *decoder, struct record *record);
/* Fills all of the event but its stacks. The strings point into the chunk. */
bool sample_decoder__next(struct sample_decoder *decoder, struct event *event,
			  struct stack_refs *refs);
void sample_decoder__release(struct sample_decoder *decoder);
