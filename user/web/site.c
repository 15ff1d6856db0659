#include "web/site.h"

#include <fcntl.h>
#include <limits.h>

#include "base/log.h"
#include "output/annotation.h"
#include "output/html.h"
#include "output/json.h"
#include "output/memory_file.h"
#include "system/io.h"
#include "web/selection.h"

struct site {
	struct sink sink;
	struct handler handler;
	struct site_options options;
	struct exporter *exporter; /* until the page is written */
	struct memory_file page;
	struct profile *profile;
	struct timed_samples samples;
	struct file_cache *files;
	struct strings sources; /* the paths that may be asked for */
};

static int on_event(struct sink *sink, const struct event *event)
{
	struct site *site = container_of(sink, struct site, sink);
	uint64_t start_ns = site->options.page.info->start_ns;

	if (event->type == EVENT_SAMPLE)
		vec_push(&site->samples,
			 (struct timed_sample){ event->time_ns - min_u64(event->time_ns, start_ns),
						amount__of_sample(&event->sample).period,
						profile__add(site->profile, event, 0) });
	return site->exporter->sink.event(&site->exporter->sink, event);
}

static void allow_source(struct site *site, const char *path)
{
	if (*path && strlen(path) < PATH_MAX)
		strings__add(&site->sources, path, PATH_MAX);
}

static bool is_allowed_source(const struct site *site, const char *path)
{
	vec_for_each(allowed, &site->sources.texts)
		if (!strcmp(*allowed, path))
			return true;
	return false;
}

static void reply_with_json(struct request *request, struct memory_file *file)
{
	AUTO(free) char *bytes = memory_file__close(file);

	request__reply(request, CONTENT_JSON, bytes, file->size);
}

static void serve_source(struct site *site, struct request *request)
{
	const char *path = request__parameter(request, "path") ?: "";
	uint64_t recorded_ns = site->options.listing.recorded_ns;
	struct memory_file file;

	if (!is_allowed_source(site, path)) {
		request__refuse(request, REFUSE_NOT_FOUND,
				"The recording does not refer to this file.");
		return;
	}
	const struct source_text *text = file_cache__source(site->files, path);

	if (!text) {
		request__refuse(
			request, REFUSE_NOT_FOUND,
			"The source file was not found, or may not be read. Name its folder by `truestack view --source-dir`.");
		return;
	}
	memory_file__open(&file);
	struct json json = { .out = file.stream };

	json__open(&json, NULL, '{');
	json__string(&json, "path", path);
	json__bool(&json, "newer", recorded_ns && source_text__modified_ns(text) > recorded_ns);
	json__open(&json, "lines", '[');
	for (uint32_t line = 1; line <= source_text__line_count(text); line++) {
		AUTO(free) char *code = source_text__indented_line(text, line);

		json__string(&json, NULL, code);
	}
	json__close(&json, ']');
	json__close(&json, '}');
	reply_with_json(request, &file);
}

static bool find_counter(const struct site *site, const char *name, uint32_t *counter)
{
	*counter = ANY_COUNTER;
	for (uint32_t i = 0; name && i < site->options.page.info->counter_count; i++)
		if (!strcmp(site->profile->totals[i].counter.name, name))
			*counter = i;
	return !name || *counter != ANY_COUNTER;
}

static void serve_annotation(struct site *site, struct request *request)
{
	AUTO(free) struct amount *amounts = select_samples(&site->samples, site->profile, request);
	struct annotation_query query = { request__parameter(request, "function"),
					  request__parameter(request, "object"),
					  .amounts = amounts };
	struct memory_file file;

	if (!query.function || !amounts ||
	    !find_counter(site, request__parameter(request, "event"), &query.counter)) {
		request__refuse(
			request, REFUSE_BAD_REQUEST,
			"The request needs a function, one of the recording's events, and numbers for times and ids.");
		return;
	}
	AUTO(annotation__free)
	struct annotation *annotation = annotation__count(site->profile, &query);

	if (!annotation) {
		request__refuse(request, REFUSE_NOT_FOUND,
				"No sample is in a function of this name.");
		return;
	}
	log_mute_warnings(true);
	annotation__list(annotation, site->files, &site->options.listing);
	log_mute_warnings(false);
	vec_for_each(line, &annotation->lines)
		allow_source(site, line->file);
	memory_file__open(&file);
	annotation__write_json(annotation, file.stream);
	reply_with_json(request, &file);
}

static void handle(struct handler *handler, const char *name, struct request *request)
{
	struct site *site = container_of(handler, struct site, handler);

	if (!*name)
		request__reply(request, CONTENT_HTML, site->page.bytes, site->page.size);
	else if (!strcmp(name, "source"))
		serve_source(site, request);
	else if (!strcmp(name, "annotate"))
		serve_annotation(site, request);
	else
		request__refuse(request, REFUSE_NOT_FOUND, "There is nothing of this name.");
}

struct site *site__new(const struct site_options *options)
{
	const struct profile_options kept = { { { KEY_PID, KEY_TID, KEY_SYM, KEY_SRCLINE }, 4 },
					      .addresses = true };
	struct site *site = xmalloc(sizeof(*site));
	struct export_context *page = &site->options.page;

	*site = (struct site){ { on_event }, { handle }, *options };
	memory_file__open(&site->page);
	page->out = site->page.stream;
	page->served = true;
	site->options.listing.recorded_ns = page->info->start_realtime_ns;
	site->exporter = html_exporter__new(page);
	site->profile = profile__new(kept, page->info, page->catalog);
	site->files = file_cache__new(page->finder, options->sources);
	return site;
}

static void close_page(struct site *site)
{
	if (!site->exporter)
		return;
	exporter__free(MOVE(site->exporter));
	memory_file__close(&site->page);
}

void site__free(struct site *site)
{
	if (!site)
		return;
	close_page(site);
	free(site->page.bytes);
	profile__free(site->profile);
	vec_free(&site->samples);
	file_cache__free(site->files);
	strings__clear(&site->sources);
	free(site);
}

struct sink *site__sink(struct site *site)
{
	return &site->sink;
}

int site__finish(struct site *site)
{
	const struct names *names = &site->profile->names;
	int err = site->exporter->finish(site->exporter);

	close_page(site);
	profile__finish(site->profile);
	for (uint32_t id = 0; id < names->frames.count; id++)
		allow_source(site, names__text(names, names__frame(names, id).file));
	return err;
}

static bool may_open(const struct invoker *user, const char *path)
{
	AUTO(invoker__leave) struct saved_rights rights = invoker__enter(user);
	AUTO(close) int fd = rights.refused ? -1 : open_regular(AT_FDCWD, path);

	return fd >= 0;
}

void site__keep_files_from(struct site *site, const struct invoker *heir)
{
	const struct names *names = &site->profile->names;
	const char *vmlinux = finder__options(site->options.page.finder)->vmlinux;
	AUTO(free) bool *is_seen = xcalloc(names->dsos.count, sizeof(*is_seen));

	log_mute_warnings(true);
	for (uint32_t id = 1; id < names->functions.count; id++) {
		struct function function = names__function(names, id);

		if (!function.dso || is_seen[function.dso])
			continue;
		is_seen[function.dso] = true;
		struct code_address code = code_address__of(names, id);
		const char *path = code.dso.kind == DSO_KERNEL ? vmlinux : code.path;

		if (path && *path != '[' && !may_open(heir, path))
			file_cache__keep_code(site->files, &code);
	}
	vec_for_each(path, &site->sources.texts)
		if (!may_open(heir, *path))
			file_cache__keep_source(site->files, *path);
	log_mute_warnings(false);
}

struct handler *site__handler(struct site *site)
{
	return &site->handler;
}
