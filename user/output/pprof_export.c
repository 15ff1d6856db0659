#include <string.h>

#include "output/pprof.h"
#include "output/profile_export.h"

/* The program at the root of the most samples, or 0. Threads start in a library. */
static uint32_t main_program(const struct profile *profile, const struct catalog *catalog)
{
	AUTO(free) uint64_t *samples = xcalloc(catalog__counts(catalog).dsos, sizeof(*samples));
	uint32_t best = 0;

	for (size_t i = 0; i < profile__entry_count(profile); i++) {
		struct profile_entry entry = profile__entry(profile, i);
		uint32_t outermost = 0;

		for (uint32_t id = entry.user_stack; id; id = catalog__stack(catalog, id).callers) {
			uint32_t dso_id =
				catalog__frame(catalog, catalog__stack(catalog, id).frame).dso;
			struct dso dso = catalog__dso(catalog, dso_id);

			if (dso.kind == DSO_FILE &&
			    !strstr(catalog__string(catalog, dso.name), ".so"))
				outermost = dso_id;
		}
		samples[outermost] += outermost ? entry.samples : 0;
		best = samples[outermost] > samples[best] ? outermost : best;
	}
	return best;
}

static int write_pprof(const struct profile_export *export)
{
	const struct export_context *context = export->context;
	AUTO(free) char *losses = describe_losses(&export->stats.counts, context->outcome);
	AUTO(names__free) struct names *names = names__new(context->catalog);
	AUTO(pprof__free)
	struct pprof *pprof = pprof__new(&(struct pprof_options){
		.catalog = context->catalog,
		.names = names,
		.info = context->info,
		.counters = profile_export__counters(export),
		.start_realtime_ns = context->info->start_realtime_ns,
		.duration_ns = export_context__duration_ns(context),
	});

	pprof__add_mapping(pprof, main_program(export->profile, context->catalog));
	if (*losses)
		pprof__comment(pprof, losses);
	for (size_t i = 0; i < profile__entry_count(export->profile); i++) {
		struct profile_entry entry = profile__entry(export->profile, i);
		struct labels labels = profile__labels(export->profile, entry.labels);

		pprof__add(pprof, &entry, &labels);
	}
	pprof__write(pprof, context->out);
	return 0;
}

struct exporter *pprof_exporter__new(const struct export_context *context)
{
	return profile_exporter__new(context,
				     (struct keys){ { KEY_COMM, KEY_PID, KEY_TID, KEY_CGROUP }, 4 },
				     write_pprof);
}
