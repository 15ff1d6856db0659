#include "output/pprof.h"
#include "output/profile_export.h"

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
