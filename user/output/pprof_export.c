#include <sys/stat.h>

#include "object/elf_file.h"
#include "output/pprof.h"
#include "output/profile_export.h"
#include "store/finder.h"

/* The outermost object that is not a library, since threads start in one; or 0. */
static uint32_t program_of(const struct profile *profile, const struct catalog *catalog,
			   uint32_t stack)
{
	uint32_t program = 0;

	for (; stack; stack = paths__step(&profile->stacks, stack).parent) {
		uint32_t id = catalog__frame(catalog, profile__leaf(profile, stack).frame).dso;
		struct dso dso = catalog__dso(catalog, id);

		if (dso.kind == DSO_FILE && !strstr(catalog__string(catalog, dso.name), ".so"))
			program = id;
	}
	return program;
}

static uint32_t busiest_program(const struct profile *profile, const struct catalog *catalog)
{
	AUTO(free) uint64_t *samples = xcalloc(catalog__counts(catalog).dsos, sizeof(*samples));
	uint32_t best = 0;

	for (size_t i = 0; i < profile->entries.count; i++) {
		uint32_t program = program_of(profile, catalog, profile__entry(profile, i).stack);

		samples[program] += program ? profile->amounts.items[i].samples : 0;
		best = samples[program] > samples[best] ? program : best;
	}
	return best;
}

/* False unless the file is at hand and has exactly one segment of code. */
static bool find_code(const struct export_context *context, uint32_t id, struct code_segment *code)
{
	struct dso dso = catalog__dso(context->catalog, id);
	const struct wanted_file wanted = { WANT_BINARY,
					    catalog__string(context->catalog, dso.path),
					    dso.build_id, dso.size };
	AUTO(close) int fd = id ? finder__open(context->finder, &wanted) : -1;
	struct stat status;
	size_t found = 0;

	if (fd < 0 || fstat(fd, &status))
		return false;
	struct elf_file elf = { .fd = fd, .size = status.st_size };
	int err = elf_file__open(&elf);

	vec_for_each(segment, &elf.segments) {
		if (segment__is_code(segment) && !found++)
			*code = (struct code_segment){ segment->p_vaddr, segment->p_offset,
						       segment->p_memsz };
	}
	elf_file__close(&elf);
	return !err && found == 1;
}

static int write_pprof(struct profile_export *export)
{
	const struct export_context *context = export->context;
	AUTO(free) char *losses = describe_losses(&export->stats.counts, context->outcome);
	uint32_t program = busiest_program(export->profile, context->catalog);
	struct code_segment code;
	AUTO(pprof__free)
	struct pprof *pprof = pprof__new(&(struct pprof_options){
		.catalog = context->catalog,
		.profile = export->profile,
		.frequency_hz = context->info->frequency_hz,
		.counters = profile__counters(export->profile),
		.start_realtime_ns = context->info->start_realtime_ns,
		.duration_ns = export_context__duration_ns(context),
		.with_labels = true,
	});

	pprof__add_mapping(pprof, program, find_code(context, program, &code) ? &code : NULL);
	if (*losses)
		pprof__comment(pprof, losses);
	for (size_t i = 0; i < export->profile->entries.count; i++)
		pprof__add(pprof, i);
	pprof__write(pprof, context->out);
	return 0;
}

struct exporter *pprof_exporter__new(const struct export_context *context)
{
	const struct profile_options options = { { { KEY_COMM, KEY_PID, KEY_TID, KEY_CGROUP,
						     KEY_NAMESPACE, KEY_POD, KEY_CONTAINER, KEY_SYM,
						     KEY_SRCLINE },
						   9 },
						 .addresses = true };

	return &profile_export__new(sizeof(struct profile_export), context, options, write_pprof)
			->exporter;
}
