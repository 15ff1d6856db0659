/* The BPF programs: loading, attaching, asking and reading their counters. */
#pragma once

#include "capture/options.h"
#include "event/event.h"
#include "symbolize/kernel_text.h"
#include "wire.h"

struct producer_options {
	enum wire_filter filter;
	uint32_t uid; /* for WIRE_FILTER_USER */
	bool skips_children;
	uint32_t ring_size, stack_limit;
	struct wire_event events[WIRE_EVENTS];
	uint32_t event_count;
	uint32_t alloc_gap;
	bool times_queues;
	uint8_t wait_counter, waker_counter, alloc_counter;
	uint32_t frequency_hz;
	uint32_t wait_hz; /* 0 to leave waits alone */
	uint32_t cpu_slots; /* the highest CPU's number, and one */
	enum mapping_source mappings;
};

/* Since the start, over all CPUs. */
struct producer_totals {
	uint64_t losses[LOSS_COUNT];
	uint64_t ring_full[WIRE_COUNTERS], ring_busy[WIRE_COUNTERS]; /* not among those */
	uint64_t idle, ticks, sampler_ns, probe_runs;
	uint64_t rescued; /* events that the kernel hid from the first copy of a program */
	uint64_t waits, waited_ns;
};

struct wait_pass {
	uint64_t blocked_since_ns; /* in the first pass: when the timing began */
	bool last;
};

struct bpf_program;
struct producer;

/* Loads and attaches all but the sampler. Reports its failures, with the way out. */
int producer__new(const struct producer_options *options, struct producer **out);
/* The same for one source of mappings, in silence. */
int producer__try(const struct producer_options *options, struct producer **out);
void producer__free(struct producer *producer);
DEFINE_AUTO(producer__free, struct producer)

enum mapping_source producer__mappings(const struct producer *producer);
const struct wire_settings *producer__settings(const struct producer *producer);
int producer__ring_fd(const struct producer *producer);
/* These are for the caller to attach. */
struct bpf_program *producer__event_program(const struct producer *producer, uint32_t index);
struct bpf_program *producer__heap_program(const struct producer *producer);
/* Takes a sampled block out of the kernel's table. False if the process had freed it. */
bool producer__take_block(const struct producer *producer, struct wire_block block);
/* Of every module loaded or unloaded since the last call. */
void producer__tell_modules(struct producer *producer, struct kernel_text *text);
/* Runs over all tasks as it is read, and gives the long waits that have no stack yet; or NULL. */
FILE *producer__search_waits(struct producer *producer, const struct wait_pass *pass);
/* For the kinds of interpreter that have come into the tables since the last call. */
void producer__load_walkers(struct producer *producer);
/* Ends the life-cycle events. */
void producer__detach(struct producer *producer);

/* For one thread, which may be another. */
struct producer_totals producer__totals(struct producer *producer);

/* The rest may be called from any thread. */
struct wire_cpu *producer__cpu(const struct producer *producer, uint32_t cpu);
struct interpreter_tables *producer__interpreters(const struct producer *producer);
/* WIRE_STACK_END_SLOTS of them. A torn entry at worst cuts a stack. */
struct wire_stack_end *producer__stack_ends(const struct producer *producer);
/* While this is set, a record that comes into the empty ring wakes its reader. */
void producer__wake_reader(const struct producer *producer, bool is_wanted);
/* Makes every address space stale. */
void producer__raise_epochs(struct producer *producer);

/* Runs a query, and again for up to a second while the answer is WIRE_AGAIN. */
enum wire_answer producer__ask(const struct producer *producer, enum wire_query query, uint64_t a,
			       uint64_t b, uint64_t c, uint64_t d);
/* The vDSO that an MMAP described, which the caller frees; NULL if it cannot be read. */
void *producer__read_vdso(struct producer *producer, const struct wire_file_id *id);

/* The array of cgroups that WIRE_FILTER_CGROUP lets through. */
int producer__cgroup_map(const struct producer *producer);
