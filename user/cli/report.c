#include <errno.h>

#include "base/log.h"
#include "cli/commands.h"
#include "cli/input.h"
#include "cli/report_options.h"
#include "output/pager.h"
#include "profile/symbol_choice.h"

/* One pass over a recording: filter, then the counts, then the view's own sink. */
struct pass {
	struct sink sink;
	struct sink *view;
	const struct report_options *options;
	struct input *input;
	struct catalog *catalog;
	struct stats stats;
	struct blind_spots spots;
	struct wait_table *waits; /* NULL unless the view explains waits */
	struct overview overview;
	struct screen *screen;
};

static int count_and_hand_on(struct sink *sink, const struct event *event)
{
	struct pass *pass = container_of(sink, struct pass, sink);

	pass->stats.sink.event(&pass->stats.sink, event);
	if (pass->waits)
		wait_table__add(pass->waits, event);
	return pass->view->event(pass->view, event);
}

static int run_pass(struct pass *pass, struct sink *view)
{
	const struct source_info *info = input__info(pass->input);
	struct filter_sink filter;

	pass->sink.event = count_and_hand_on;
	pass->view = view;
	stats__init(&pass->stats, info, pass->options->stats ? pass->catalog : NULL);
	int err = filter_sink__init(&filter, &pass->options->filter, info, pass->catalog,
				    &pass->sink);

	filter.all_samples = pass->waits ? wait_table__waker_sink(pass->waits) : NULL;
	err = err ?: input__run(pass->input, pass->catalog, &filter.sink);
	stats__release(&pass->stats);
	pass->overview = (struct overview){
		.info = info,
		.outcome = input__outcome(pass->input),
		.counts = &pass->stats.counts,
		.waits = &pass->stats.waits,
		.lost = pass->stats.lost,
		.filtered_out = filter.seen - filter.passed - filter.waits_dropped,
		.waits_filtered_out = filter.waits_dropped,
		.counters = filter.counters,
		.shows_samples = pass->options->shows_samples,
		.chooses_symbols = pass->options->symbols.count,
	};
	return err;
}

static void explain_spots(struct pass *pass)
{
	blind_spots__explain(&pass->spots, input__finder(pass->input));
	pass->overview.spots = &pass->spots;
}

static void show_rows(struct pass *pass, struct profile *profile)
{
	const struct report_options *options = pass->options;
	struct rows rows = { options->keys, options->children,
			     .inlined = options->input.inlined == INLINED_SHOWN };

	rows__build(&rows, profile);
	if (options->symbols.count)
		keep_chosen_symbols(&options->symbols, &rows);
	rows__limit(&rows, options->min_percent);
	if (keys__has(&rows.keys, KEY_SRCLINE)) {
		blind_spots__add_lineless(&pass->spots);
		explain_spots(pass);
	}
	if (pass->waits)
		pass->overview.wait_rows = wait_table__waits(pass->waits, options->min_percent);
	options->writer->rows(pass->screen, &pass->overview, &rows);
	rows__release(&rows);
}

static int show_function(struct pass *pass, struct profile *profile)
{
	const struct report_options *options = pass->options;
	struct function_view view = {
		.min_percent = options->min_percent,
		.max_depth = options->max_depth,
		.search = { options->input.search.symfs, options->source_dir },
		.recorded_ns = pass->overview.info->start_realtime_ns,
	};
	int err = choose_function(options->function, profile, &view.choice);

	if (err)
		return err;
	function_view__build(&view, profile, &pass->spots);
	explain_spots(pass);
	if (overview__has_waits(&pass->overview))
		pass->overview.wait_rows =
			wait_table__wakers(pass->waits, view.name, options->min_percent);
	options->writer->function(pass->screen, &pass->overview, &view);
	function_view__release(&view);
	return 0;
}

static void show_stats(struct pass *pass)
{
	blind_spots__add_unnamed(&pass->spots);
	explain_spots(pass);
	pass->options->writer->stats(pass->screen, &pass->overview);
}

static struct profile_options what_to_keep(const struct report_options *options)
{
	if (options->function)
		return (struct profile_options){ { { KEY_SYM, KEY_SRCLINE }, 2 },
						 .addresses = true };
	if (options->stats)
		return (struct profile_options){ .addresses = true };
	return (struct profile_options){ options->keys, .leaves_only = !options->children,
					 .addresses = keys__has(&options->keys, KEY_SRCLINE) };
}

static bool has_waits_or_hits(const struct source_info *info)
{
	for (uint32_t i = 0; i < info->counter_count; i++) {
		struct counter counter = source_info__counter(info, i);

		if (wait_table__explains(&counter))
			return true;
	}
	return false;
}

static int show_profile(struct pass *pass)
{
	const struct report_options *options = pass->options;
	AUTO(profile__free)
	struct profile *profile =
		profile__new(what_to_keep(options), input__info(pass->input), pass->catalog);
	bool explains_waits = has_waits_or_hits(input__info(pass->input)) &&
			      (options->function || !(options->stats || options->sorted ||
						      options->children || options->symbols.count));
	AUTO(wait_table__free)
	struct wait_table *waits =
		explains_waits ? wait_table__new(input__info(pass->input), pass->catalog) : NULL;

	pass->waits = waits;
	int err = run_pass(pass, &profile->sink);

	if (err)
		return err;
	profile__finish(profile);
	pass->spots = (struct blind_spots){ pass->catalog, profile };
	if (options->function)
		return show_function(pass, profile);
	if (options->stats)
		show_stats(pass);
	else
		show_rows(pass, profile);
	return 0;
}

static int show_tree(struct pass *pass)
{
	const struct report_options *options = pass->options;
	struct program_tree view = { options->tree, options->keys, options->max_depth,
				     &options->symbols };
	AUTO(profile__free)
	struct profile *profile =
		profile__new((struct profile_options){ program_tree__profile_keys(&view) },
			     input__info(pass->input), pass->catalog);
	int err = run_pass(pass, &profile->sink);

	if (err)
		return err;
	profile__finish(profile);
	program_tree__build(&view, profile);
	options->writer->tree(pass->screen, &pass->overview, &view);
	program_tree__release(&view);
	return 0;
}

struct task_sink {
	struct sink sink;
	struct tasks *tasks;
};

static int apply_to_tasks(struct sink *sink, const struct event *event)
{
	struct tasks *tasks = container_of(sink, struct task_sink, sink)->tasks;

	tasks__apply(tasks, event);
	if (tasks__is_full(tasks))
		return log_fail(-EFBIG, "the recording has too many mappings to list; use --tasks");
	return 0;
}

static int show_tasks(struct pass *pass)
{
	const struct report_options *options = pass->options;
	AUTO(tasks__free)
	struct tasks *tasks = tasks__new(
		(struct tasks_options){ .keeps_past = true,
					.with_mappings = options->mmaps,
					.info = input__info(pass->input),
					.gaps = &input__outcome(pass->input)->damaged_chunks });
	struct task_sink sink = { { apply_to_tasks }, tasks };
	int err = run_pass(pass, &sink.sink);

	if (err)
		return err;
	tasks__finish(tasks);
	struct task_list list = task_list__choose(tasks, &options->filter);

	options->writer->tasks(pass->screen, &pass->overview, &list, options->mmaps);
	vec_free(&list);
	return 0;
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
	if (options->tasks)
		err = show_tasks(&pass);
	else
		err = options->tree.shape ? show_tree(&pass) : show_profile(&pass);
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
