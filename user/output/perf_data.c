/* Threads, names and mappings are announced to perf when a sample first needs them. */
#include "output/perf_data.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/log.h"
#include "base/u64map.h"
#include "model/model.h"
#include "output/perf_data_file.h"
#include "output/perf_data_jit.h"
#include "output/perf_data_space.h"

/* A record's size has 16 bits. */
#define MAX_CHAIN 8000
#define SAMPLES_PER_ROUND 65536
/* Outside every range. perf ends a chain at 0. */
#define NOWHERE 0x800
#define GENERATED_START 0xffe0000000000000
#define GENERATED_SPAN (2 * MIB)
#define KSYMBOL_NAME_SIZE 256
/* Above the files, and below the kernel. */
#define JIT_START (1ULL << 62)
#define JIT_SPAN (1ULL << 36)

struct known_thread {
	int32_t pid;
	uint32_t number; /* a reused id gets a new one, and so does a new program */
	uint32_t leader_number;
	uint64_t since_ns; /* 0 for the id's first owner */
	bool named;
	char comm[COMM_SIZE];
	/* Of a leader, for its process. */
	uint64_t sampled_ns; /* the latest */
	uint64_t replaced_ns; /* when its address space ended, or 0 */
	struct perf_space space;
};

struct perf_export {
	struct exporter exporter;
	const struct catalog *catalog;
	struct perf_file file;
	struct perf_layout layout;
	struct u64map threads; /* by tid */
	uint32_t thread_count;
	struct model *model;
	struct u64map described; /* symbols of generated code */
	struct jit_symbols jit;
	struct object_range jit_range; /* without a path if the export is a stream */
	bool lacks_jit_names;
	VEC(uint64_t) chain;
	uint64_t samples, cut_chains, left_out;
};

/* To perf, a fork makes a new thread of that id. A process then has no mappings. */
static void renew_thread(struct perf_export *export, struct known_thread *thread, int32_t pid,
			 int32_t tid, uint64_t time_ns)
{
	struct perf_bytes *body = &export->file.body;
	int32_t parent = pid == tid ? 0 : pid;

	perf_bytes__put(body, (int32_t[]){ pid, parent, tid, parent }, 16);
	perf_bytes__u64(body, time_ns);
	perf_file__write_timed(&export->file, PERF_RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC, pid,
			       tid, time_ns);
	perf_space__clear(&thread->space);
	*thread = (struct known_thread){ pid, ++export->thread_count, .since_ns = time_ns };
}

static struct known_thread *add_thread(struct perf_export *export, int32_t pid, int32_t tid,
				       uint64_t since_ns)
{
	struct known_thread *thread = xmalloc(sizeof(*thread));

	*thread = (struct known_thread){ pid, ++export->thread_count, .since_ns = since_ns };
	u64map__set_pointer(&export->threads, (uint32_t)tid, thread);
	return thread;
}

static struct known_thread *know_leader(struct perf_export *export, int32_t pid, uint64_t time_ns)
{
	struct known_thread *leader = u64map__get_pointer(&export->threads, (uint32_t)pid);

	if (!leader)
		return add_thread(export, pid, pid, 0);
	if (leader->pid != pid)
		renew_thread(export, leader, pid, pid, time_ns);
	else if (leader->replaced_ns)
		renew_thread(export, leader, pid, pid,
			     max_u64(leader->replaced_ns, leader->sampled_ns + 1));
	return leader;
}

static struct known_thread *know_thread(struct perf_export *export, struct known_thread *leader,
					int32_t tid, uint64_t time_ns)
{
	struct known_thread *thread = u64map__get_pointer(&export->threads, (uint32_t)tid);

	if (!thread)
		thread = add_thread(export, leader->pid, tid, leader->since_ns);
	else if (thread != leader && thread->leader_number != leader->number)
		renew_thread(export, thread, leader->pid, tid, time_ns);
	thread->leader_number = leader->number;
	return thread;
}

static void name_thread(struct perf_export *export, struct known_thread *thread,
			const struct event *event)
{
	if (thread->named && !strncmp(thread->comm, event->sample.comm, COMM_SIZE - 1))
		return;
	snprintf(thread->comm, sizeof(thread->comm), "%s", event->sample.comm);
	perf_bytes__put(&export->file.body, (int32_t[]){ event->pid, event->tid }, 8);
	perf_bytes__string(&export->file.body, thread->comm);
	perf_file__write_timed(&export->file, PERF_RECORD_COMM, 0, event->pid, event->tid,
			       thread->named ? event->time_ns : thread->since_ns);
	thread->named = true;
}

static void put_range(struct perf_bytes *body, int32_t pid, int32_t tid,
		      const struct perf_mapping *range, uint64_t offset)
{
	perf_bytes__put(body, (int32_t[]){ pid, tid }, 8);
	perf_bytes__u64(body, range->start);
	perf_bytes__u64(body, range->end - range->start);
	perf_bytes__u64(body, offset);
}

static void announce_object(struct perf_file *file, const struct object_range *range)
{
	if (range->build_id.size)
		perf_file__list_build_id(
			file, range->in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
			range->path, &range->build_id);
	if (!range->in_kernel)
		return;
	put_range(&file->body, -1, 0, &(struct perf_mapping){ range->start, range->end },
		  range->is_core ? range->origin : 0);
	perf_bytes__string(&file->body, range->is_core ? PERF_KERNEL_NAME "_stext" : range->path);
	perf_file__write_timed(file, PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL, -1, 0, 0);
}

static void announce_mapping(struct perf_file *file, const struct known_thread *leader,
			     const struct perf_mapping *mapping, const char *path)
{
	struct perf_bytes *body = &file->body;

	put_range(body, leader->pid, leader->pid, mapping, mapping->start - mapping->origin);
	vec_extend(body, body->count + 24); /* no device or inode: the build-id is in the header */
	perf_bytes__u32(body, PROT_READ | PROT_EXEC);
	perf_bytes__u32(body, MAP_PRIVATE);
	perf_bytes__string(body, path);
	perf_file__write_timed(file, PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, leader->pid,
			       leader->pid, leader->since_ns);
}

static uint64_t address_in_process(struct perf_export *export, struct known_thread *leader,
				   const struct frame *frame, const struct object_range *range)
{
	const struct process *process = model__process(export->model, leader->pid);
	struct perf_mapping mapping;
	bool is_new;

	if (!perf_space__place(&leader->space, export->catalog, frame, range,
			       process ? &process->space->mappings : NULL, &mapping, &is_new))
		return NOWHERE;
	if (is_new)
		announce_mapping(&export->file, leader, &mapping, range->path);
	return mapping.origin + frame->offset;
}

/* Generated kernel code has no file in which perf could look, so each function is described. */
static uint64_t generated_address(struct perf_export *export, const struct frame *frame)
{
	struct symbol symbol = catalog__symbol(export->catalog, frame->symbol);
	uint64_t start = GENERATED_START + (uint64_t)frame->symbol * GENERATED_SPAN;
	struct perf_bytes *body = &export->file.body;
	char name[KSYMBOL_NAME_SIZE];

	if (!u64map__get(&export->described, frame->symbol)) {
		u64map__set(&export->described, frame->symbol, 1);
		snprintf(name, sizeof(name), "%s", catalog__string(export->catalog, symbol.name));
		perf_bytes__u64(body, start);
		perf_bytes__u32(body, GENERATED_SPAN);
		perf_bytes__u32(body, PERF_RECORD_KSYMBOL_TYPE_BPF);
		perf_bytes__string(body, name);
		perf_file__write_timed(&export->file, PERF_RECORD_KSYMBOL, 0, 0, 0, 0);
	}
	return start + (frame->offset - symbol.start) % GENERATED_SPAN;
}

static bool is_generated(const struct catalog *catalog, const struct frame *frame)
{
	struct dso dso = catalog__dso(catalog, frame->dso);
	const char *name = catalog__string(catalog, dso.name);

	return dso.kind == DSO_MODULE && frame->symbol &&
	       (name[0] != '[' || !strcmp(name, "[bpf]"));
}

static uint64_t jit_address(struct perf_export *export, struct known_thread *leader,
			    const struct frame *frame)
{
	uint32_t name = catalog__symbol(export->catalog, frame->symbol).name;
	uint64_t offset = jit_symbols__offset(&export->jit, catalog__string(export->catalog, name));

	return address_in_process(export, leader, &(struct frame){ .offset = offset },
				  &export->jit_range);
}

static uint64_t address_of(struct perf_export *export, struct known_thread *leader,
			   const struct frame *frame)
{
	bool is_new;

	if (!frame->dso)
		return NOWHERE;
	if (is_generated(export->catalog, frame))
		return generated_address(export, frame);
	if (frame->symbol &&
	    dso_kind__has_no_file(catalog__dso(export->catalog, frame->dso).kind)) {
		if (export->jit_range.path)
			return jit_address(export, leader, frame);
		export->lacks_jit_names = true;
	}
	const struct object_range *range =
		perf_layout__range(&export->layout, export->catalog, frame, &is_new);
	uint64_t address = range->origin + frame->offset;

	if (is_new)
		announce_object(&export->file, range);
	if (!range->in_kernel)
		return address_in_process(export, leader, frame, range);
	if (frame->miss == MISS_KERNEL_HIDDEN || address < range->start || address >= range->end)
		return NOWHERE;
	return address;
}

/* A caller's address stays inside its call, as from perf's own unwinder: perf does not step back.
 */
static void add_stack(struct perf_export *export, struct known_thread *leader, uint64_t context,
		      uint32_t id)
{
	size_t limit = export->file.is_flat ? 1 : MAX_CHAIN;

	if (id)
		vec_push(&export->chain, context);
	while (id && export->chain.count <= limit) {
		struct stack stack = catalog__stack(export->catalog, id);
		struct frame frame = catalog__frame(export->catalog, stack.frame);

		if (!frame__is_inlined(export->catalog, &frame))
			vec_push(&export->chain, address_of(export, leader, &frame));
		id = stack.callers;
	}
	export->cut_chains += id && !export->file.is_flat;
}

static void write_sample(struct perf_export *export, const struct event *event)
{
	const struct sample_event *sample = &event->sample;
	struct known_thread *leader = know_leader(export, event->pid, event->time_ns);
	/* perf sorts by time, and must not look these addresses up in an earlier program. */
	uint64_t time_ns = max_u64(event->time_ns, leader->since_ns);
	struct perf_bytes *body = &export->file.body;

	leader->sampled_ns = max_u64(leader->sampled_ns, time_ns);
	name_thread(export, know_thread(export, leader, event->tid, time_ns), event);
	export->chain.count = 0;
	add_stack(export, leader, PERF_CONTEXT_KERNEL, sample->kernel_stack);
	add_stack(export, leader, PERF_CONTEXT_USER, sample->user_stack);
	/* perf passes over a marker at the end. To our reader it says that the stack is cut. */
	if (sample->user_stack && stack_end__is_truncated(sample->end))
		vec_push(&export->chain, PERF_CONTEXT_USER);
	perf_bytes__u64(body, perf_file__id(sample->counter));
	perf_bytes__u64(body, export->chain.count > 1 ? export->chain.items[1] : NOWHERE);
	perf_bytes__put(body, (int32_t[]){ event->pid, event->tid }, 8);
	perf_bytes__u64(body, time_ns);
	perf_bytes__u64(body, sample->cpu);
	perf_bytes__u64(body, sample->period);
	if (!export->file.is_flat) {
		perf_bytes__u64(body, export->chain.count);
		perf_bytes__put(body, export->chain.items, export->chain.count * 8);
	}
	perf_file__write(&export->file, PERF_RECORD_SAMPLE,
			 sample->kernel_stack ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
	if (++export->samples % SAMPLES_PER_ROUND == 0)
		perf_file__write(&export->file, RECORD_FINISHED_ROUND, 0);
}

static void follow_processes(struct perf_export *export, const struct event *event)
{
	struct known_thread *leader = u64map__get_pointer(&export->threads, (uint32_t)event->pid);
	bool is_born = event->type == EVENT_FORK && event->pid == event->tid && !event->synthesized;
	struct event plain = *event;

	if (leader && (is_born || (event->type == EVENT_EXEC && !event->synthesized)))
		leader->replaced_ns = event->time_ns;
	/* The source may free its binaries before the model lets go of them. */
	if (event->type == EVENT_MMAP)
		plain.mmap.binary = NULL;
	model__apply(export->model, &plain);
}

/* Optimisers take every sample for one run of its instruction, whatever its event and weight. */
static bool is_left_out(const struct perf_export *export, const struct sample_event *sample)
{
	if (!export->file.is_flat)
		return false;
	enum weighing weighing = source_info__counter(export->file.info, sample->counter).weighing;

	return weighing == WEIGH_SPANS || weighing == WEIGH_BYTES;
}

static int on_event(struct sink *sink, const struct event *event)
{
	struct perf_export *export = container_of(sink, struct perf_export, exporter.sink);

	if (event->type == EVENT_SAMPLE && is_left_out(export, &event->sample)) {
		export->left_out++;
	} else if (event->type == EVENT_SAMPLE) {
		write_sample(export, event);
	} else if (event->type == EVENT_LOST && (event->counted.loss == LOSS_SAMPLES_RING_FULL ||
						 event->counted.loss == LOSS_SAMPLES_RING_BUSY ||
						 event->counted.loss == LOSS_SAMPLES_UNWRITTEN)) {
		perf_bytes__u64(&export->file.body, perf_file__id(0));
		perf_bytes__u64(&export->file.body, event->counted.count);
		perf_file__write_timed(&export->file, PERF_RECORD_LOST, 0, 0, 0, event->time_ns);
	} else {
		follow_processes(export, event);
	}
	return 0;
}

static int finish(struct exporter *exporter)
{
	struct perf_export *export = container_of(exporter, struct perf_export, exporter);

	if (export->cut_chains)
		log_warning("%" PRIu64 " stacks were cut at %d frames, all that perf.data can hold",
			    export->cut_chains, MAX_CHAIN);
	if (export->left_out)
		log_info(
			"%" PRIu64
			" samples of waits and allocations are left out; --format perf keeps them.",
			export->left_out);
	if (export->lacks_jit_names)
		log_warning("perf reads JIT names from a second file, so they need -o FILE");
	int err = export->jit.names.texts.count
			  ? jit_symbols__write(&export->jit, export->jit_range.path)
			  : 0;

	return err ?: perf_file__finish(&export->file);
}

static void release(struct exporter *exporter)
{
	struct perf_export *export = container_of(exporter, struct perf_export, exporter);

	u64map_for_each(entry, &export->threads) {
		struct known_thread *thread = entry->pointer;

		perf_space__clear(&thread->space);
		free(thread);
	}
	u64map__clear(&export->threads);
	model__free(export->model);
	u64map__clear(&export->described);
	strings__clear(&export->jit.names);
	free(export->jit_range.path);
	vec_free(&export->chain);
	perf_layout__release(&export->layout);
	perf_file__release(&export->file);
	free(export);
}

static char *jit_path(const char *path)
{
	AUTO(free) char *folder = path && *path != '/' ? getcwd(NULL, 0) : NULL;

	return path ? xasprintf("%s%s%s.jit", folder ?: "", folder ? "/" : "", path) : NULL;
}

static struct exporter *create(const struct export_context *context, bool is_flat)
{
	struct perf_export *export = xcalloc(1, sizeof(*export));

	export->exporter = (struct exporter){ { on_event }, finish, release };
	export->catalog = context->catalog;
	export->model = model__new();
	export->jit_range =
		(struct object_range){ jit_path(context->path), .start = JIT_START,
				       .end = JIT_START + JIT_SPAN, .origin = JIT_START };
	perf_file__start(&export->file, context->out, context->info, is_flat);
	return &export->exporter;
}

struct exporter *perf_data_exporter__new(const struct export_context *context)
{
	return create(context, false);
}

struct exporter *flat_perf_data_exporter__new(const struct export_context *context)
{
	return create(context, true);
}
