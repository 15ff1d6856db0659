#include "output/otlp.h"
#include "output/otlp_resource.h"

struct otlp_export {
	struct exporter exporter;
	const struct export_context *context;
	struct otlp_samples *samples;
};

static int on_event(struct sink *sink, const struct event *event)
{
	struct sink *next = &container_of(sink, struct otlp_export, exporter.sink)->samples->sink;

	return next->event(next, event);
}

static int finish(struct exporter *exporter)
{
	struct otlp_export *export = container_of(exporter, struct otlp_export, exporter);
	AUTO(pairs__release) struct pairs attributes = { 0 };
	struct bytes request = { 0 };
	int err = otlp_resource__read_environment(&attributes);

	if (err)
		return err;
	profile__finish(export->samples->profile);
	otlp_samples__finish(export->samples, export->context->outcome);
	otlp__request(export->samples, &attributes, 0, (struct part_limits){ SIZE_MAX, SIZE_MAX },
		      &request);
	fwrite(request.items, 1, request.count, export->context->out);
	vec_free(&request);
	return 0;
}

static void free_export(struct exporter *exporter)
{
	struct otlp_export *export = container_of(exporter, struct otlp_export, exporter);

	otlp_samples__free(export->samples);
	free(export);
}

struct exporter *otlp_exporter__new(const struct export_context *context)
{
	struct otlp_export *export = xmalloc(sizeof(*export));

	*export = (struct otlp_export){ { { on_event }, finish, free_export },
					context,
					otlp_samples__new(context->info, context->catalog) };
	return &export->exporter;
}
