#include "output/progress.h"

#include "base/log.h"
#include "base/text.h"
#include "output/event_list.h"

/* The kernel can act out a few instructions. It must step over others, which is slow in a VM. */
#define LEAST_PROBE_COST_S 1e-6
#define MOST_PROBE_COST_S 1e-5
#define SHELL_SAFE "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=./:,@%"

void progress_start(const struct source_info *info, bool until_interrupted)
{
	AUTO(free) char *events = spell_events(info);
	AUTO(free) char *target = text_shortened(info->target, 100);

	log_info("Recording %s (%s)%s", target, events, until_interrupted ? "; Ctrl-C stops." : "");
}

void progress_descendants(size_t count)
{
	if (count)
		log_info("That includes %zu running descendant%s; --no-inherit leaves %s out.",
			 count, count == 1 ? "" : "s", count == 1 ? "it" : "them");
}

void progress_status(const struct stats_counts *counts, uint64_t elapsed_ns, uint64_t bytes)
{
	log_status("[ %.1f s, %lu samples, %lu lost, %s ]", (double)elapsed_ns / NS_PER_SEC,
		   counts->samples, stats_counts__lost_samples(counts), format_size(bytes).text);
}

static char *shell_word(const char *text)
{
	if (!text[strspn(text, SHELL_SAFE)])
		return xstrdup(text);
	char *word = xmalloc(4 * strlen(text) + 3), *at = stpcpy(word, "'");

	for (; *text; text++)
		at = *text == '\'' ? stpcpy(at, "'\\''") : mempcpy(at, text, 1);
	memcpy(at, "'", 2);
	return word;
}

static void advise(const struct stats_counts *counts)
{
	if (counts->losses[LOSS_SAMPLES_RING_FULL] || counts->losses[LOSS_EVENTS])
		log_warning("the ring filled up; raise --ring-size or lower -F");
	if (counts->losses[LOSS_EVENTS_SKIPPED])
		log_warning(
			"the kernel skipped a preempted BPF program and its copies, so some samples have no names; --mappings fentry, or less preemption (the preempt= boot option), makes that rarer");
	if (counts->stack_ends[STACK_COPY_LIMIT] * 100 > counts->samples)
		log_warning(
			"%lu stacks were deeper than what was copied; try a larger --stack-limit",
			counts->stack_ends[STACK_COPY_LIMIT]);
	if (counts->losses[LOSS_PROBED_LATE])
		log_warning(
			"%lu processes got their probes only after they had begun; what they did until then is missing",
			counts->losses[LOSS_PROBED_LATE]);
	if (!counts->samples)
		log_warning(
			"no samples: the target hardly ran; record for longer, or see where it waits with --wall");
}

void progress_summary(const struct stats_counts *counts, uint64_t elapsed_ns, uint64_t bytes,
		      const char *path)
{
	double whole = stats_counts__whole_percent(counts);
	char share[48] = "";

	/* Rounded down: 100% must mean all. */
	if (whole >= 0)
		snprintf(share, sizeof(share), ", %.1f%% with whole stacks",
			 (int)(whole * 10) / 10.0);
	log_info("Wrote %s (%s): %lu samples in %.1f s%s.", path, format_size(bytes).text,
		 counts->samples, (double)elapsed_ns / NS_PER_SEC, share);
	log_info("Lost %lu samples and %lu events; the kernel missed %lu ticks.",
		 stats_counts__lost_samples(counts), stats_counts__lost_events(counts),
		 counts->losses[LOSS_TICKS_MISSED]);
	advise(counts);
}

void progress_next(const char *path, bool is_default_path)
{
	AUTO(free) char *word = shell_word(path);

	if (is_default_path)
		log_info("Next: truestack report");
	else if (strcmp(path, "-"))
		log_info("Next: truestack report -i %s", word);
}

void progress_waits(const struct stats_counts *copied, uint64_t waits, uint64_t waited_ns)
{
	log_info("Timed %lu waits of %.3f s in all; %lu samples of them stand for %.3f s.", waits,
		 (double)waited_ns / NS_PER_SEC, copied->samples,
		 (double)copied->period / NS_PER_SEC);
}

void progress_crowding(const struct stats_counts *counts)
{
	if (stats_counts__was_crowded(counts))
		log_info(
			"The target ran for %.1f s, and waited %.1f s for a CPU; --wall shows where.",
			(double)counts->running_ns / NS_PER_SEC,
			(double)counts->queued_ns / NS_PER_SEC);
}

void progress_probes(uint64_t runs, uint64_t elapsed_ns)
{
	double least_s = (double)runs * LEAST_PROBE_COST_S,
	       most_s = (double)runs * MOST_PROBE_COST_S;

	if (most_s > (double)max_u64(elapsed_ns, 5 * NS_PER_SEC) / NS_PER_SEC / 10)
		log_warning(
			"the probes ran %lu times, which cost the target about %.1f to %.1f s of CPU time",
			runs, least_s, most_s);
}
