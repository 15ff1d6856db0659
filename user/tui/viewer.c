#include "tui/viewer.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#include "base/log.h"

/* The first figures come sooner than the delay. */
#define FIRST_DELAY_NS (250 * NS_PER_MS)
#define LISTING_POLL_MS 20

struct viewer {
	struct viewer_options options;
	struct browser browser;
	uint64_t due_ns;
	int quit_fd;
	pthread_t thread;
	atomic_bool stopping, hurried;
};

static struct viewer *viewer__new(const struct viewer_options *options, struct snapshot *snapshot)
{
	struct viewer *viewer = xcalloc(1, sizeof(*viewer));

	viewer->options = *options;
	viewer->browser.levels[0].view = options->view;
	viewer->browser.sources = options->sources;
	viewer->options.listing.recorded_ns = snapshot->info->start_realtime_ns;
	viewer->options.listing.no_newer_source = true;
	viewer->browser.by_total = options->by_total;
	viewer->browser.recent_only = options->recent_only;
	/* A filter may have left the first event without samples. */
	viewer->browser.counter = profile__main_counter(
		snapshot->samples.profile, profile__counters(snapshot->samples.profile));
	browser__show(&viewer->browser, snapshot);
	return viewer;
}

/* Gives the milliseconds until it is due again, or -1 for never. */
static int follow_history(struct viewer *viewer)
{
	struct browser *browser = &viewer->browser;
	uint64_t now = monotonic_ns();

	if (!viewer->options.history)
		return -1;
	if (atomic_exchange(&viewer->hurried, false) || now >= viewer->due_ns) {
		viewer->due_ns = now + viewer->options.delay_ns;
		if (browser->paused) {
			browser->snapshot->counts = history__counts(viewer->options.history);
		} else if (!browser->snapshot->has_ended ||
			   found_names__may_have_more(viewer->options.found_names)) {
			browser__release(browser);
			browser__show(browser, history__snapshot(viewer->options.history,
								 viewer->options.found_names));
		}
	}
	return (int)((viewer->due_ns - now) / NS_PER_MS) + 1;
}

/* False if a thread still uses the finder. */
static bool interact(struct viewer *viewer)
{
	struct terminal *terminal = viewer->options.terminal;
	struct browser *browser = &viewer->browser;
	struct lister *lister = lister__new(viewer->options.finder, viewer->options.sources,
					    viewer->options.listing);

	browser->code.lister = lister;
	while (!viewer->stopping) {
		int timeout_ms = follow_history(viewer);
		bool was_paused = browser->paused;

		if (browser__poll(browser))
			timeout_ms = LISTING_POLL_MS;
		draw_screen(terminal, browser, viewer->options.backlog);
		if (!browser__press(browser, terminal__wait(terminal, timeout_ms)))
			break;
		if (was_paused && !browser->paused)
			viewer->hurried = true;
	}
	browser__release(browser);
	code_view__release(&browser->code);
	return lister__free(lister);
}

bool viewer__browse(const struct viewer_options *options, struct snapshot *snapshot)
{
	AUTO(free) struct viewer *viewer = viewer__new(options, snapshot);

	return interact(viewer);
}

static void *run(void *context)
{
	struct viewer *viewer = context;

	interact(viewer);
	eventfd_write(viewer->quit_fd, 1);
	return NULL;
}

int viewer__start(const struct viewer_options *options, struct viewer **out)
{
	AUTO(free)
	struct viewer *viewer = viewer__new(options, history__snapshot(options->history, NULL));

	viewer->due_ns = monotonic_ns() + min_u64(options->delay_ns, FIRST_DELAY_NS);
	viewer->quit_fd = eventfd(0, EFD_CLOEXEC);
	/* Not thread_start: job control needs the thread that uses the terminal to take signals. */
	int err =
		viewer->quit_fd < 0 ? -errno : -pthread_create(&viewer->thread, NULL, run, viewer);

	if (!err) {
		*out = MOVE(viewer);
		return 0;
	}
	browser__release(&viewer->browser);
	close_auto(&viewer->quit_fd);
	return log_fail(err, "cannot start a thread: %s", strerror(-err));
}

void viewer__free(struct viewer *viewer)
{
	if (!viewer)
		return;
	viewer->stopping = true;
	terminal__wake(viewer->options.terminal);
	pthread_join(viewer->thread, NULL);
	close_auto(&viewer->quit_fd);
	free(viewer);
}

int viewer__fd(const struct viewer *viewer)
{
	return viewer->quit_fd;
}

void viewer__refresh(struct viewer *viewer)
{
	viewer->hurried = true;
	terminal__wake(viewer->options.terminal);
}
