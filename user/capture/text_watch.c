/* No tracepoint sees this code come and go, but perf's side band does: PERF_RECORD_KSYMBOL. */
#include "capture/text_watch.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "system/procfs.h"

#define HEADER_SIZE (4 * KIB)
#define DATA_SIZE (128 * KIB) /* loading our own programs fills a quarter */
#define NAME_SIZE 512
#define MAX_FUNCTIONS 256

struct ksymbol_record {
	struct perf_event_header header;
	uint64_t start;
	uint32_t size;
	uint16_t type, flags;
	char name[NAME_SIZE + sizeof(uint64_t)]; /* padded, and then the time */
};

struct text_watch {
	struct kernel_text *text;
	int64_t clock_offset_ns;
	VEC(struct perf_event_mmap_page *) buffers; /* by CPU; a mapping keeps its event open */
};

static struct perf_event_mmap_page *open_buffer(uint32_t cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.sample_id_all = true,
		.ksymbol = true,
		.use_clockid = true,
		.clockid = CLOCK_MONOTONIC,
	};
	AUTO(close) int fd = syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	void *buffer =
		mmap(NULL, HEADER_SIZE + DATA_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	return buffer == MAP_FAILED ? NULL : buffer;
}

static void close_buffer(struct perf_event_mmap_page **buffer)
{
	if (*buffer)
		munmap(MOVE(*buffer), HEADER_SIZE + DATA_SIZE);
}

static void copy_out(void *to, const struct perf_event_mmap_page *buffer, uint64_t at, size_t size)
{
	const char *data = (const char *)buffer + HEADER_SIZE;
	size_t first = min_u64(size, DATA_SIZE - at % DATA_SIZE);

	memcpy(mempcpy(to, data + at % DATA_SIZE, first), data, size - first);
}

static void read_buffer(const struct text_watch *watch, struct perf_event_mmap_page *buffer)
{
	struct kernel_text *text = watch->text;
	uint64_t head = __atomic_load_n(&buffer->data_head, __ATOMIC_ACQUIRE);
	struct ksymbol_record record;
	uint64_t time_ns;

	for (uint64_t at = buffer->data_tail; at < head; at += record.header.size) {
		copy_out(&record, buffer, at, sizeof(record));
		copy_out(&time_ns, buffer, at + record.header.size - sizeof(time_ns),
			 sizeof(time_ns));
		if (record.header.type != PERF_RECORD_KSYMBOL)
			continue;
		const char *object =
			record.type == PERF_RECORD_KSYMBOL_TYPE_BPF ? "bpf" : "generated";

		record.name[NAME_SIZE] = '\0';
		kernel_text__change_code(
			text, time_ns + watch->clock_offset_ns,
			&(struct generated_code){ record.start, record.size, object, record.name },
			!(record.flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER));
	}
	/* The kernel owns up to a loss only with the next record, which may never come. */
	if (head - buffer->data_tail > DATA_SIZE - 2 * sizeof(record))
		kernel_text__forget_code(text);
	__atomic_store_n(&buffer->data_tail, head, __ATOMIC_RELEASE);
}

void text_watch__poll(struct text_watch *watch)
{
	vec_for_each(buffer, &watch->buffers) {
		if (*buffer)
			read_buffer(watch, *buffer);
	}
}

/* An event dies when its CPU goes offline. */
void text_watch__tend(struct text_watch *watch)
{
	AUTO(idlist__release) struct idlist online = { 0 };

	if (sysfs__cpus("online", &online) || !online.count)
		return;
	text_watch__poll(watch);
	vec_extend(&watch->buffers, online.items[online.count - 1] + 1);
	for (uint32_t cpu = 0; cpu < watch->buffers.count; cpu++) {
		struct perf_event_mmap_page **buffer = &watch->buffers.items[cpu];

		if (!idlist__has(&online, cpu))
			close_buffer(buffer);
		else if (!*buffer && !(*buffer = open_buffer(cpu)))
			kernel_text__forget_code(watch->text);
	}
}

/* Listing the programs takes CAP_SYS_ADMIN. Without it, those that came before have no names. */
static void measure_programs(struct kernel_text *text)
{
	for (uint32_t id = 0; !bpf_prog_get_next_id(id, &id);) {
		AUTO(close) int fd = bpf_prog_get_fd_by_id(id);
		uint64_t starts[MAX_FUNCTIONS] = { 0 };
		uint32_t sizes[MAX_FUNCTIONS] = { 0 };
		struct bpf_prog_info info = { .jited_ksyms = (uintptr_t)starts,
					      .nr_jited_ksyms = MAX_FUNCTIONS,
					      .jited_func_lens = (uintptr_t)sizes,
					      .nr_jited_func_lens = MAX_FUNCTIONS };

		if (fd < 0 || bpf_obj_get_info_by_fd(fd, &info, &(uint32_t){ sizeof(info) }))
			continue;
		for (size_t i = 0; i < MAX_FUNCTIONS && starts[i]; i++)
			kernel_text__change_code(
				text, 0, &(struct generated_code){ starts[i], sizes[i], "bpf", "" },
				true);
	}
}

struct text_watch *text_watch__new(struct kernel_text *text)
{
	struct text_watch *watch = xcalloc(1, sizeof(*watch));

	watch->text = text;
	watch->clock_offset_ns = procfs__clock_offset_ns();
	text_watch__tend(watch);
	measure_programs(text);
	return watch;
}

void text_watch__free(struct text_watch *watch)
{
	if (!watch)
		return;
	vec_for_each(buffer, &watch->buffers)
		close_buffer(buffer);
	vec_free(&watch->buffers);
	free(watch);
}
