/* Runs bytes through the perf.data reader and one of the writers. Shared with the fuzz target. */
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include "base/vec.h"
#include "output/exporter.h"
#include "perfdata/reader.h"

struct conversion {
	struct sink sink;
	struct exporter *exporter;
	int err;
	uint64_t samples;
	struct read_outcome outcome;
	char *text; /* what the writer wrote; the caller frees it */
	size_t size;
};

static inline int conversion__take(struct sink *sink, const struct event *event)
{
	struct conversion *conversion = container_of(sink, struct conversion, sink);

	conversion->samples += event->type == EVENT_SAMPLE;
	return conversion->exporter->sink.event(&conversion->exporter->sink, event);
}

static inline struct conversion convert(const void *bytes, size_t size, exporter_new_fn *writer)
{
	AUTO(close) int fd = memfd_create("perf.data", MFD_CLOEXEC);
	AUTO(finder__free)
	struct finder *finder = finder__new(
		&(struct search_options){ .kallsyms = "tests/fixtures/perfdata/kallsyms" });
	AUTO(catalog__free) struct catalog *catalog = catalog__new();
	AUTO(source__free) struct source *source = NULL;
	struct conversion result = { { conversion__take }, .err = -1 };
	struct opened_file file = { fd, "perf.data", .head_size = 8 };

	if (pwrite(fd, bytes, size, 0) != (ssize_t)size || read(fd, file.head, 8) != 8 ||
	    !perfdata__recognises(&file) || perfdata__open(&file, finder, &source))
		return result;
	/* A stream without a descriptor makes the perf writer use its pipe format. */
	FILE *out = open_memstream(&result.text, &result.size);

	result.exporter = writer(&(struct export_context){ .out = out,
							   .info = source->info,
							   .outcome = source->outcome,
							   .catalog = catalog,
							   .finder = finder,
							   .filters = "" });
	result.err = source->run(source, catalog, &result.sink);
	if (!result.err && result.exporter->finish)
		result.err = result.exporter->finish(result.exporter);
	result.outcome = *source->outcome;
	exporter__free(MOVE(result.exporter));
	fclose(out);
	return result;
}
