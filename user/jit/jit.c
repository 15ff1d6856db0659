#include "jit/jit.h"

#include <stdatomic.h>

#include "base/log.h"
#include "base/pool.h"
#include "base/thread.h"
#include "jit/sources.h"

/* The caller waits for one process, or for all, this long at a stretch and for this share in all.
 */
#define OWN_PATIENCE_NS NS_PER_SEC
#define OWN_SHARE 4
#define TOTAL_PATIENCE_NS (3 * NS_PER_SEC)
#define TOTAL_SHARE 2
#define FINISH_PATIENCE_NS (10 * NS_PER_SEC)
/* A recording rounds times down to this. */
#define STORED_TIME_STEP_NS 1000
#define TEND_POOL_NS (25 * NS_PER_MS)

struct patience {
	uint64_t used_ns, counted_ns;
};

struct process_code {
	struct job job;
	struct jit *jit;
	atomic_bool busy; /* a job is under way, and `sources` is its alone */
	struct jit_sources sources;
	/* The rest is the caller's thread's. */
	uint64_t space, first_ns, last_ns;
	struct patience patience;
	size_t memory;
	int32_t pid;
	bool owes_names; /* its files may yet change what a frame was given */
	bool has_execed, has_had_last_read;
	bool is_dropped;
	struct process_code *earlier; /* with the same pid, among those that owe names */
};

struct jit {
	struct pool *pool;
	pthread_mutex_t lock;
	pthread_cond_t finished;
	struct u64map running, owing; /* by pid */
	VEC(struct process_code *) leaving; /* to be read a last time, and then kept or freed */
	struct patience patience;
	size_t memory;
	bool keeps_late_names;
};

static void run_read(struct job *job, bool cancelled)
{
	struct process_code *process = container_of(job, struct process_code, job);
	struct jit *jit = process->jit;

	if (!cancelled)
		jit_sources__read(&process->sources);
	LOCKED(&jit->lock);

	process->busy = false;
	pthread_cond_broadcast(&jit->finished);
}

static void run_free(struct job *job, bool cancelled)
{
	struct process_code *process = container_of(job, struct process_code, job);

	jit_sources__release(&process->sources);
	free(process);
}

static void start_read(struct process_code *process)
{
	process->busy = true;
	process->job.run = run_read;
	pool__submit(process->jit->pool, &process->job);
}

static void wait_for(struct process_code *process, uint64_t deadline_ns)
{
	struct jit *jit = process->jit;
	LOCKED(&jit->lock);

	for (uint64_t now; process->busy && (now = monotonic_ns()) < deadline_ns;) {
		wait_until(&jit->finished, &jit->lock, min_u64(deadline_ns, now + TEND_POOL_NS));
		pool__tend(jit->pool);
	}
}

static uint64_t patience_left(struct patience *patience, uint64_t now, uint64_t most_ns,
			      unsigned int share)
{
	patience->used_ns -= min_u64(patience->used_ns, (now - patience->counted_ns) / share);
	patience->counted_ns = now;
	return most_ns - min_u64(patience->used_ns, most_ns);
}

static void read_and_wait(struct jit *jit, struct process_code *process)
{
	uint64_t now = monotonic_ns();
	uint64_t own = patience_left(&process->patience, now, OWN_PATIENCE_NS, OWN_SHARE);
	uint64_t total = patience_left(&jit->patience, now, TOTAL_PATIENCE_NS, TOTAL_SHARE);

	start_read(process);
	wait_for(process, now + min_u64(own, total));
	uint64_t waited = monotonic_ns() - now;

	process->patience.used_ns += waited;
	jit->patience.used_ns += waited;
}

/* After an exec, the map with that pid is the next program's. */
static void retire(struct jit *jit, int32_t pid, struct process_code *process, bool has_execed)
{
	u64map__remove(&jit->running, pid);
	process->pid = pid;
	process->has_execed = has_execed;
	vec_push(&jit->leaving, process);
}

static struct process_code *process_of(struct jit *jit, const struct jit_sample *sample)
{
	struct process_code *process = u64map__get_pointer(&jit->running, sample->pid);

	if (process && process->space == sample->space->id)
		return process;
	if (process)
		retire(jit, sample->pid, process, true);
	process = xcalloc(1, sizeof(*process));
	process->jit = jit;
	process->space = sample->space->id;
	process->first_ns = sample->time_ns;
	jit_sources__init(&process->sources, sample->time_ns);
	u64map__set_pointer(&jit->running, sample->pid, process);
	return process;
}

/* The process whose growth passes the limit is the one that goes without. */
static void count_memory(struct jit *jit, struct process_code *process, int32_t pid)
{
	size_t before = process->memory;

	process->memory = jit_sources__memory(&process->sources);
	jit->memory += process->memory - before;
	if (jit->memory <= JIT_MAX_MEMORY || process->memory <= max_u64(before, MIB))
		return;
	log_warning("JIT names take too much memory; process %d has none from here on", pid);
	code_table__clear(&process->sources.map.table);
	code_table__clear(&process->sources.dump.table);
	code_pages__clear(&process->sources.pages);
	jit->memory -= process->memory;
	process->memory = 0;
	process->is_dropped = true;
	process->owes_names = false;
}

static struct sighting sighting_of(const struct jit_sample *sample)
{
	return (struct sighting){ sample->pid, sample->tid, sample->time_ns, sample->space->exec_ns,
				  sample->generation };
}

const struct code_page *jit__code_page(struct jit *jit, const struct jit_sample *sample,
				       uint64_t address, bool is_fresh)
{
	struct process_code *process = process_of(jit, sample);
	struct sighting sighting = sighting_of(sample);

	if (!process->busy && !process->is_dropped &&
	    jit_sources__prepare_page(&process->sources, &sighting, address, is_fresh))
		read_and_wait(jit, process);
	if (process->busy || process->is_dropped)
		return NULL;
	count_memory(jit, process, sample->pid);
	return code_pages__find(&process->sources.pages, address, sample->time_ns);
}

struct cursor jit__read(struct jit *jit, const struct jit_sample *sample, uint64_t address,
			size_t size)
{
	struct process_code *process = process_of(jit, sample);
	struct sighting sighting = sighting_of(sample);

	if (process->busy)
		return (struct cursor){ 0 };
	jit_sources__prepare_bytes(&process->sources, &sighting, address, size);
	read_and_wait(jit, process);
	return process->busy
		       ? (struct cursor){ 0 }
		       : cursor__over(process->sources.bytes.items, process->sources.bytes.count);
}

bool jit__find(struct jit *jit, const struct jit_sample *sample, uint64_t address,
	       struct jit_code *code)
{
	struct sighting sighting = sighting_of(sample);
	struct process_code *process = process_of(jit, sample);
	struct jit_sources *sources = &process->sources;

	process->first_ns = min_u64(process->first_ns, sample->time_ns);
	process->last_ns = max_u64(process->last_ns, sample->time_ns);
	if (!process->busy && !process->is_dropped &&
	    jit_sources__prepare(sources, &sighting, &sample->space->mappings, address))
		read_and_wait(jit, process);
	code->frame = (struct jit_frame){ JIT_FRAME_UNKNOWN };
	if (!process->busy && !process->is_dropped) {
		count_memory(jit, process, sample->pid);
		process->owes_names |= jit->keeps_late_names && sources->map.may_lag;
		if (jit_sources__find(sources, &sighting, address, code))
			return true;
	}
	process->owes_names = jit->keeps_late_names && !process->is_dropped;
	return false;
}

const struct known_method *jit__java_method(struct jit *jit, const struct jit_sample *sample,
					    uint64_t address)
{
	struct process_code *process = process_of(jit, sample);
	struct sighting sighting = sighting_of(sample);

	if (!process->busy && !process->is_dropped &&
	    jit_sources__prepare_method(&process->sources, &sighting, address))
		read_and_wait(jit, process);
	return process->busy ? NULL : jit_sources__method(&process->sources, &sighting, address);
}

const uint64_t *jit__jvm_counters(struct jit *jit, const struct jit_sample *sample)
{
	struct process_code *process = process_of(jit, sample);
	struct sighting sighting = sighting_of(sample);
	const struct jvm_code *known = &process->sources.jvm;

	if (!process->busy && !known->jvm &&
	    jit_sources__prepare(&process->sources, &sighting, &sample->space->mappings, 0))
		read_and_wait(jit, process);
	return !process->busy && known->jvm ? jvm__counters(known->jvm) : NULL;
}

const struct mapping *jit__moved_from(struct jit *jit, const struct jit_sample *sample,
				      const struct mapping *mapping)
{
	struct text_copy copy;
	const struct mapping *kept = text_copy__suspect(&copy, &sample->space->mappings, mapping);

	if (!kept)
		return NULL;
	struct process_code *process = process_of(jit, sample);
	struct sighting sighting = sighting_of(sample);

	if (!process->busy && jit_sources__prepare_copy(&process->sources, &sighting, &copy))
		read_and_wait(jit, process);
	const struct text_copy *known =
		process->busy ? NULL : text_copies__find(&process->sources.copies, &copy);

	return known && known->is_equal ? kept : NULL;
}

uint32_t anonymous_frame(struct catalog *catalog, uint64_t address)
{
	struct dso dso = { .name = catalog__add_string(catalog, "[anon]"),
			   .path = catalog__add_string(catalog, "//anon"),
			   .kind = DSO_ANON };

	return catalog__add_frame(catalog, &(struct frame){ catalog__add_dso(catalog, &dso), 0,
							    address, MISS_ANONYMOUS });
}

uint32_t jit_code__frame(const struct jit_code *code, uint64_t address, struct catalog *catalog)
{
	struct dso dso = { .name = catalog__add_string(catalog, "[JIT]"),
			   .path = catalog__add_string(catalog, "//anon"),
			   .kind = DSO_ANON };
	struct symbol symbol = { .dso = catalog__add_dso(catalog, &dso), .start = code->start };

	symbol.name = catalog__add_string(catalog, code->name);
	return catalog__add_frame(
		catalog,
		&(struct frame){ symbol.dso, catalog__add_symbol(catalog, &symbol), address });
}

/* With no model, every process has ended. */
static void retire_ended(struct jit *jit, const struct model *model)
{
	VEC(int32_t) ended = { 0 };

	u64map_for_each(entry, &jit->running) {
		const struct process *live = model ? model__process(model, entry->key) : NULL;
		const struct process_code *process = entry->pointer;

		if (!live || live->space->id != process->space)
			vec_push(&ended, entry->key);
	}
	vec_for_each(pid, &ended)
		retire(jit, *pid, u64map__get_pointer(&jit->running, *pid),
		       model && model__process(model, *pid));
	vec_free(&ended);
}

/* False while it has a job. Closing a file can block too, so that is one. */
static bool see_off(struct jit *jit, struct process_code *process)
{
	if (process->busy)
		return false;
	if (process->owes_names && !process->has_had_last_read && jit->memory <= JIT_MAX_MEMORY) {
		process->has_had_last_read = true;
		jit_sources__prepare_last(&process->sources, process->has_execed);
		start_read(process);
		return false;
	}
	count_memory(jit, process, process->pid);
	if (process->owes_names && jit_sources__has_late_names(&process->sources)) {
		process->earlier = u64map__get_pointer(&jit->owing, process->pid);
		u64map__set_pointer(&jit->owing, process->pid, process);
		return true;
	}
	jit->memory -= process->memory;
	process->job.run = run_free;
	pool__submit(jit->pool, &process->job);
	return true;
}

static void free_leaving(struct jit *jit)
{
	size_t kept = 0;

	vec_for_each(process, &jit->leaving)
		if (!see_off(jit, *process))
			jit->leaving.items[kept++] = *process;
	jit->leaving.count = kept;
}

bool jit__is_idle(const struct jit *jit)
{
	return !jit->running.count;
}

void jit__tend(struct jit *jit, const struct model *model)
{
	retire_ended(jit, model);
	free_leaving(jit);
	pool__tend(jit->pool);
}

void jit__keep_late_names(struct jit *jit)
{
	jit->keeps_late_names = true;
}

bool jit__finish(struct jit *jit)
{
	uint64_t deadline_ns = monotonic_ns() + FINISH_PATIENCE_NS;

	retire_ended(jit, NULL);
	/* A job may be under way before the last read. */
	for (int round = 0; round < 2; round++) {
		free_leaving(jit);
		vec_for_each(process, &jit->leaving)
			wait_for(*process, min_u64(deadline_ns, monotonic_ns() + OWN_PATIENCE_NS));
	}
	free_leaving(jit);
	return jit->owing.count;
}

bool jit__has_late_names(const struct jit *jit, int32_t pid)
{
	return u64map__get_pointer(&jit->owing, pid);
}

static const struct process_code *owing_at(const struct jit *jit, int32_t pid, uint64_t time_ns)
{
	for (struct process_code *it = u64map__get_pointer(&jit->owing, pid); it; it = it->earlier)
		if (time_ns + STORED_TIME_STEP_NS > it->first_ns && time_ns <= it->last_ns)
			return it->busy ? NULL : it;
	return NULL;
}

uint32_t jit__late_frame(const struct jit *jit, const struct event *sample, uint32_t id,
			 struct catalog *catalog)
{
	const struct process_code *process = owing_at(jit, sample->pid, sample->time_ns);
	struct frame frame = catalog__frame(catalog, id);
	struct jit_code code;

	if (!process || catalog__dso(catalog, frame.dso).kind != DSO_ANON || frame.location)
		return id;
	const struct code_log *dump = &process->sources.dump, *map = &process->sources.map;

	if (code_log__find(dump, frame.offset, sample->time_ns, &code))
		return frame.symbol ? id : jit_code__frame(&code, frame.offset, catalog);
	if (!map->late_lines || sample->time_ns < map->known_from_ns || map->is_refused)
		return id;
	/* A line that came late may also show that the name which was given is in doubt. */
	if (code_log__find(map, frame.offset, sample->time_ns, &code))
		return jit_code__frame(&code, frame.offset, catalog);
	return frame.symbol && dump->fd < 0 ? anonymous_frame(catalog, frame.offset) : id;
}

struct jit *jit__new(void)
{
	struct jit *jit = xcalloc(1, sizeof(*jit));

	jit->pool = pool__new();
	return jit;
}

void jit__free(struct jit *jit)
{
	if (!jit)
		return;
	retire_ended(jit, NULL);
	u64map_for_each(entry, &jit->owing) {
		for (struct process_code *it = entry->pointer; it; it = it->earlier)
			vec_push(&jit->leaving, it);
	}
	vec_for_each(process, &jit->leaving)
		(*process)->owes_names = false;
	free_leaving(jit);
	if (!pool__free(jit->pool))
		return;
	vec_for_each(it, &jit->leaving)
		run_free(&(*it)->job, true);
	vec_free(&jit->leaving);
	u64map__clear(&jit->running);
	u64map__clear(&jit->owing);
	free(jit);
}
