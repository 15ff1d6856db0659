#include "cli/commands.h"
#include "cli/input.h"
#include "cli/report_options.h"
#include "output/pager.h"

/* One pass over a recording: filter, then the counts, then the view's own sink. */
struct pass {
	struct sink sink;
	struct sink *view;
	const struct report_options *options;
	struct input *input;
	struct catalog *catalog;
	struct stats stats;
	struct blind_spots spots;
	struct overview overview;
	struct screen *screen;
};

static int count_and_hand_on(struct sink *sink, const struct event *event)
{
	struct pass *pass = container_of(sink, struct pass, sink);

	pass->stats.sink.event(&pass->stats.sink, event);
	return pass->view->event(pass->view, event);
}

static int run_pass(struct pass *pass, struct sink *view)
{
	const struct source_info *info = input__info(pass->input);
	struct filter_sink filter;

	pass->sink.event = count_and_hand_on;
	pass->view = view;
	stats__init(&pass->stats, pass->catalog);
	stats__set_source(&pass->stats, info);
	int err = filter_sink__init(&filter, &pass->options->filter, info, pass->catalog,
				    &pass->sink);

	err = err ?: input__run(pass->input, pass->catalog, &filter.sink);
	stats__release(&pass->stats);
	pass->spots = (struct blind_spots){ pass->catalog, info };
	pass->overview = (struct overview){
		.info = info,
		.outcome = input__outcome(pass->input),
		.counts = &pass->stats.counts,
		.waits = &pass->stats.waits,
		.filtered_out = filter.seen - filter.passed - filter.waits_dropped,
		.waits_filtered_out = filter.waits_dropped,
	};
	return err;
}

static void explain_spots(struct pass *pass)
{
	blind_spots__explain(&pass->spots, input__finder(pass->input));
	pass->overview.spots = &pass->spots;
}

static void show_rows(struct pass *pass, const struct profile *profile)
{
	const struct report_options *options = pass->options;
	struct rows rows = { .keys = options->keys, .children = options->children };
	AUTO(names__free) struct names *names = names__new(pass->catalog);

	if (keys__has(&rows.keys, KEY_SYM))
		names__tell_apart(names);
	rows__build(&rows, profile, pass->catalog, names);
	rows__limit(&rows, options->min_percent);
	if (keys__has(&rows.keys, KEY_SRCLINE)) {
		blind_spots__add_lineless(&pass->spots, profile);
		explain_spots(pass);
	}
	options->writer->rows(pass->screen, &pass->overview, &rows);
	rows__release(&rows);
}

static int show_function(struct pass *pass, const struct profile *profile)
{
	const struct report_options *options = pass->options;
	AUTO(names__free) struct names *names = names__new(pass->catalog);
	struct function_view view = {
		.min_percent = options->min_percent,
		.max_depth = options->max_depth,
		.search = { options->input.search.symfs, options->source_dir },
	};

	names__tell_apart(names);
	int err = choose_function(options->function, profile, pass->catalog, names, &view.choice);

	if (err)
		return err;
	function_view__build(&view, profile, names, &pass->spots);
	explain_spots(pass);
	options->writer->function(pass->screen, &pass->overview, &view);
	function_view__release(&view);
	return 0;
}

static void show_stats(struct pass *pass, const struct profile *profile)
{
	blind_spots__add_unnamed(&pass->spots, profile);
	explain_spots(pass);
	pass->options->writer->stats(pass->screen, &pass->overview);
}

static int show_profile(struct pass *pass)
{
	const struct report_options *options = pass->options;
	bool has_rows = !options->stats && !options->function;
	AUTO(profile__free)
	struct profile *profile = profile__new(has_rows ? &options->keys : &(struct keys){ 0 });
	int err = run_pass(pass, profile__sink(profile));

	if (err)
		return err;
	if (options->function)
		return show_function(pass, profile);
	if (options->stats)
		show_stats(pass, profile);
	else
		show_rows(pass, profile);
	return 0;
}

static int show_tasks(struct pass *pass)
{
	const struct report_options *options = pass->options;
	const uint64_t *gaps = &input__outcome(pass->input)->damaged_chunks;
	AUTO(tasks__free) struct tasks *tasks = tasks__new(options->mmaps, gaps);

	tasks__set_source(tasks, input__info(pass->input));
	int err = run_pass(pass, tasks__sink(tasks));

	if (!err)
		options->writer->tasks(pass->screen, &pass->overview,
				       tasks__finish(tasks, &options->filter), options->mmaps);
	return err;
}

static int report(const struct report_options *options, struct screen *screen)
{
	AUTO(catalog__free) struct catalog *catalog = catalog__new();
	AUTO(input__free) struct input *input = NULL;
	int err = input__open(&options->input, &input);
	struct pass pass = {
		.options = options, .input = input, .catalog = catalog, .screen = screen
	};

	if (err)
		return err;
	err = options->tasks ? show_tasks(&pass) : show_profile(&pass);
	blind_spots__release(&pass.spots);
	return err;
}

int cmd_report(int argc, char **argv)
{
	struct report_options options;
	struct pager pager;
	int status = report_options__parse(&options, argc, argv);

	if (!status && options.help) {
		fputs(report_help, stdout);
	} else if (!status) {
		pager__start(&pager, !options.no_pager && options.writer == &report_as_text);
		status = report(&options, &pager.screen) ? EXIT_FAILURE : 0;
		pager__finish(&pager);
	}
	report_options__release(&options);
	return status;
}
