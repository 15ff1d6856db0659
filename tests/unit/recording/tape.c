#include "recording/tape.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

static void describe_stack(FILE *out, const struct catalog *catalog, uint32_t id)
{
	for (; id; id = catalog__stack(catalog, id).callers) {
		struct frame frame = catalog__frame(catalog, catalog__stack(catalog, id).frame);
		struct symbol symbol = catalog__symbol(catalog, frame.symbol);
		struct dso dso = catalog__dso(catalog, frame.dso);

		fprintf(out, "%s@%" PRIx64 "+%" PRIx64 ",%s in %s,%s,%d,%" PRIu64 ",",
			catalog__string(catalog, symbol.name), symbol.start, frame.offset,
			miss__name(frame.miss), catalog__string(catalog, dso.name),
			catalog__string(catalog, dso.path), dso.kind, dso.size);
		for (size_t i = 0; i < dso.build_id.size; i++)
			fprintf(out, "%02x", dso.build_id.bytes[i]);
		fputc(';', out);
	}
}

static void describe_fields(FILE *out, const struct catalog *catalog, const struct event *event)
{
	const struct sample_event *sample = &event->sample;
	const struct mmap_event *mmap = &event->mmap;

	if (event->type == EVENT_FORK)
		fprintf(out, "%d/%d %" PRIu64, event->fork.ppid, event->fork.ptid,
			event->fork.space);
	if (event->type == EVENT_EXEC)
		fprintf(out, "%s %s %" PRIu64, event->exec.comm, event->exec.path,
			event->exec.space);
	if (event->type == EVENT_COMM || event->type == EVENT_CMDLINE)
		fputs(event->type == EVENT_COMM ? event->comm : event->cmdline, out);
	if (event->type == EVENT_MMAP || event->type == EVENT_MUNMAP)
		fprintf(out, "%" PRIx64 "-%" PRIx64, mmap->start, mmap->end);
	if (event->type == EVENT_MMAP)
		fprintf(out, " %" PRIx64 " %s", mmap->offset, mmap->path);
	if (event->type == EVENT_LOST || event->type == EVENT_IDLE)
		fprintf(out, "%" PRIu64 " %d", event->counted.count, event->counted.loss);
	if (event->type != EVENT_SAMPLE)
		return;
	fprintf(out, "%s %s %u %u %" PRIu64 "|%s|", sample->comm, sample->cgroup, sample->cpu,
		sample->counter, sample->period, stack_end__name(sample->end));
	describe_stack(out, catalog, sample->user_stack);
	fputc('|', out);
	describe_stack(out, catalog, sample->kernel_stack);
}

static int transcribe(struct sink *sink, const struct event *event)
{
	struct transcript *transcript = container_of(sink, struct transcript, sink);
	char *line;
	size_t size;
	FILE *out = open_memstream(&line, &size);

	fprintf(out, "%s %" PRIu64 " %d/%d %d ", event_type__name(event->type),
		event->time_ns / (event->type == EVENT_SAMPLE ? 1000 : 1), event->pid, event->tid,
		event->synthesized);
	describe_fields(out, transcript->catalog, event);
	fclose(out);
	vec_push(&transcript->lines, line);
	return 0;
}

void transcript__release(struct transcript *transcript)
{
	vec_for_each(line, &transcript->lines)
		free(*line);
	vec_free(&transcript->lines);
}

void tape__start(struct tape *tape, uint32_t counter_count)
{
	const struct source_info info = {
		.event_types = (1 << EVENT_TYPE_COUNT) - 1,
		.frequency_hz = 999,
		.cpu_count = 4,
		.start_ns = TAPE_START_NS,
		.start_realtime_ns = 1700000000 * NS_PER_SEC,
		.counters = { "cpu-clock", "cycles" },
		.counter_count = counter_count,
		.hostname = "box",
		.kernel_release = "6.1.0",
		.mapping_source = "tracepoints",
		.target = "the whole machine",
	};

	*tape = (struct tape){ .fd = file_holding("", 0), .now_ns = TAPE_START_NS };
	tape->catalog = catalog__new();
	tape->written = (struct transcript){ .sink.event = transcribe, .catalog = tape->catalog };
	snprintf(tape->path, sizeof(tape->path), "/proc/self/fd/%d", tape->fd);
	assert_int_equal(writer__new(tape->fd, "tape", &info, tape->catalog, &tape->writer), 0);
}

void tape__put(struct tape *tape, struct event event)
{
	struct sink *sink = writer__sink(tape->writer);

	tape->now_ns += NS_PER_MS;
	event.time_ns = event.time_ns ?: tape->now_ns;
	transcribe(&tape->written.sink, &event);
	assert_int_equal(sink->event(sink, &event), 0);
}

static uint32_t add_frame(struct catalog *catalog, char *text)
{
	const char *object = strsep(&text, ":");

	if (!text)
		return 0;
	AUTO(free) char *path = xasprintf("/lib/%s", object);
	struct dso dso = { .name = catalog__add_string(catalog, object),
			   .path = catalog__add_string(catalog, path),
			   .size = 4096,
			   .build_id = { 3, { 1, 2, object[0] } },
			   .kind = *object == '[' ? DSO_KERNEL : DSO_FILE };
	struct frame frame = { .dso = catalog__add_dso(catalog, &dso), .offset = 0x1234 };
	struct symbol symbol = { frame.dso, catalog__add_string(catalog, strsep(&text, "+")),
				 0x1200 };

	frame.offset += text ? strtoul(text, NULL, 10) : 0;
	frame.symbol = symbol.name ? catalog__add_symbol(catalog, &symbol) : 0;
	frame.miss = symbol.name ? MISS_NONE : MISS_NO_SYMBOL;
	return catalog__add_frame(catalog, &frame);
}

uint32_t tape__stack(struct tape *tape, const char *text)
{
	AUTO(free) char *copy = xstrdup(text);
	uint32_t stack = 0;

	for (char *rest = copy; rest && *rest;)
		stack = catalog__add_stack(tape->catalog, stack,
					   add_frame(tape->catalog, strsep(&rest, ";")));
	return stack;
}

struct event tape__sample(struct tape *tape, int32_t pid, const char *comm, const char *stack)
{
	return (struct event){
		.type = EVENT_SAMPLE,
		.pid = pid,
		.tid = pid,
		.sample = { .comm = comm, .cgroup = "/", .user_stack = tape__stack(tape, stack) },
	};
}

size_t tape__flush(struct tape *tape)
{
	assert_int_equal(writer__flush(tape->writer), 0);
	return writer__size(tape->writer);
}

void tape__finish(struct tape *tape)
{
	assert_int_equal(writer__finish(tape->writer, TAPE_START_NS + 2 * NS_PER_SEC), 0);
}

void tape__flip(const struct tape *tape, size_t file_off)
{
	uint8_t byte;

	assert_int_equal(pread(tape->fd, &byte, 1, file_off), 1);
	byte ^= 0xff;
	assert_int_equal(pwrite(tape->fd, &byte, 1, file_off), 1);
}

void tape__release(struct tape *tape)
{
	writer__free(tape->writer);
	catalog__free(tape->catalog);
	transcript__release(&tape->written);
	close(tape->fd);
}

struct bytes file_contents(int fd)
{
	size_t size = max_u64(0, lseek(fd, 0, SEEK_END));
	struct bytes bytes = { xcalloc(size + 1, 1), size, size + 1 };

	assert_int_equal(pread(fd, bytes.items, size, 0), size);
	return bytes;
}

int file_holding(const void *bytes, size_t size)
{
	int fd = memfd_create("tape", 0);

	assert_int_equal(pwrite(fd, bytes, size, 0), size);
	return fd;
}

struct playback playback__of_file(int fd)
{
	AUTO(catalog__free) struct catalog *catalog = catalog__new();
	AUTO(reader__free) struct reader *reader = NULL;
	struct playback playback = { .read = { .sink.event = transcribe, .catalog = catalog } };
	struct diversion messages = divert(STDERR_FILENO);

	lseek(fd, 0, SEEK_SET);
	playback.err = reader__new(fd, "tape", NULL, 0, &reader);
	if (!playback.err) {
		playback.err = reader__run(reader, catalog, &playback.read.sink);
		playback.outcome = *reader__outcome(reader);
	}
	playback.messages = diversion__end(&messages);
	return playback;
}

struct playback playback__of(const void *bytes, size_t size)
{
	AUTO(close) int fd = file_holding(bytes, size);

	return playback__of_file(fd);
}

void playback__release(struct playback *playback)
{
	transcript__release(&playback->read);
	free(playback->messages);
}

struct diversion divert(int target)
{
	struct diversion diversion = { target, dup(target), file_holding("", 0) };

	fflush(NULL);
	dup2(diversion.file, target);
	return diversion;
}

char *diversion__end(struct diversion *diversion)
{
	fflush(NULL);
	dup2(diversion->saved, diversion->target);
	close(diversion->saved);
	struct bytes text = file_contents(diversion->file);

	close(diversion->file);
	return (char *)text.items;
}
