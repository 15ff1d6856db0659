/* pprof's profile.proto, built a sample at a time so that its size is always known. */
#pragma once

#include "output/code_tables.h"
#include "output/exporter.h"

/* The pointers must outlive the pprof, and the catalog must not be reset before it is freed. */
struct pprof_options {
	const struct catalog *catalog;
	const struct profile *profile; /* with functions, lines and addresses */
	uint32_t frequency_hz;
	/*
	 * A bit for each counter that gets sample types; 0 stands for the first counter. A clock
	 * gives samples/count and cpu/nanoseconds, off-CPU time gives off_cpu/nanoseconds.
	 */
	uint64_t counters;
	uint64_t start_realtime_ns, duration_ns;
	bool with_labels; /* thread, cgroup, container, pid and tid, where they are known */
};

struct pprof;

struct pprof *pprof__new(const struct pprof_options *options);
void pprof__free(struct pprof *pprof);
DEFINE_AUTO(pprof__free, struct pprof)

/* Adds one entry and whatever it refers to. A counter without sample types is skipped. */
void pprof__add(struct pprof *pprof, uint32_t id);
/*
 * Samples add their own mappings, but pprof takes the first for the main program. With its `code`,
 * which may be NULL, it lies where it was linked: Go's pprof can disassemble nothing else.
 */
void pprof__add_mapping(struct pprof *pprof, uint32_t dso, const struct code_segment *code);
void pprof__comment(struct pprof *pprof, const char *text);

/* The whole message so far, uncompressed. The bytes are valid until the next change. */
size_t pprof__size(const struct pprof *pprof);
const uint8_t *pprof__bytes(const struct pprof *pprof);
/* The same with gzip, as in a file. Write errors are left in the stream. */
void pprof__write(const struct pprof *pprof, FILE *out);

exporter_new_fn pprof_exporter__new;
