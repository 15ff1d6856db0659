#include "fleet/health.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "system/procfs.h"
#include "system/outfile.h"

/* Prometheus's convention tells the type: the name of a counter ends in `_total`. */
static void put_heading(FILE *out, const char *name, const char *help)
{
	fprintf(out, "# HELP truestack_%s %s.\n# TYPE truestack_%s %s\n", name, help, name,
		strstr(name, "_total") ? "counter" : "gauge");
}

static void put_metric(FILE *out, const char *name, double value, const char *help)
{
	put_heading(out, name, help);
	fprintf(out, "truestack_%s %.15g\n", name, value);
}

static void put_by_reason(FILE *out, const char *name, const char *reason, uint64_t value)
{
	fprintf(out, "truestack_%s{reason=\"%s\"} %lu\n", name, reason, value);
}

static void put_samples(FILE *out, const struct stats_counts *stats)
{
	double whole = stats_counts__whole_percent(stats);

	put_metric(out, "samples_total", stats->samples, "Samples taken");
	put_metric(out, "idle_samples_total", stats->idle_samples, "Ticks that found a CPU idle");
	put_metric(out, "lost_samples_total", stats_counts__lost_samples(stats),
		   "Samples that did not get into the ring");
	put_metric(out, "lost_events_total", stats_counts__lost_events(stats),
		   "Process and mapping events that were lost");
	put_metric(out, "missed_ticks_total", stats->losses[LOSS_TICKS_MISSED],
		   "Ticks for which the kernel did not run the sampler");
	put_metric(out, "whole_stacks_total", stats->stack_ends[STACK_WHOLE],
		   "User stacks that reached their entry point");
	put_metric(out, "truncated_stacks_total", stats_counts__truncated(stats),
		   "User stacks that did not");
	if (whole >= 0)
		put_metric(out, "whole_stack_ratio", whole / 100, "Share of whole user stacks");
	put_metric(out, "named_frames_total", stats->frames[MISS_NONE], "Frames with a name");
	put_metric(out, "unnamed_frames_total", stats_counts__unnamed(stats), "Frames without one");
}

static void put_folder(FILE *out, const struct interval_counts *counts, uint64_t recovered)
{
	put_metric(out, "intervals_total", counts->finished, "Recordings finished");
	put_metric(out, "recovered_intervals_total", recovered,
		   "Recordings finished after a crash");
	put_metric(out, "failed_intervals_total", counts->failed, "Recordings cut by a disk error");
	put_metric(out, "unwritten_samples_total", counts->unwritten_samples,
		   "Samples lost to disk errors");
	put_metric(out, "removed_intervals_total", counts->removed,
		   "Recordings removed for --max-size");
	put_metric(out, "folder_bytes", counts->bytes, "Size of the recordings");
}

static void put_push(FILE *out, const struct push_counts *counts, uint64_t evicted)
{
	static const char dropped[] = "push_dropped_intervals_total";

	put_metric(out, "push_backlog_intervals", counts->backlog, "Recordings waiting to be sent");
	put_metric(out, "push_intervals_total", counts->delivered, "Recordings sent in full");
	put_heading(out, dropped, "Recordings given up, in whole or in part");
	put_by_reason(out, dropped, "expired", counts->expired);
	put_by_reason(out, dropped, "rejected", counts->rejected);
	put_by_reason(out, dropped, "unreadable", counts->unreadable);
	put_by_reason(out, dropped, "evicted", evicted);
	put_metric(out, "push_requests_total", counts->requests, "Requests made");
	put_metric(out, "push_failed_requests_total", counts->failures, "Requests that failed");
	put_metric(out, "push_last_success_timestamp_seconds",
		   (double)counts->success_realtime_ns / NS_PER_SEC, "When one last succeeded");
	put_metric(out, "push_cpu_seconds_total", (double)counts->curl_cpu_ns / NS_PER_SEC,
		   "CPU time of curl");
}

static uint64_t status_bytes(const char *status, const char *field)
{
	const char *line = strstr(status, field);

	return line ? strtoull(line + strlen(field), NULL, 10) * KIB : 0;
}

static void put_process(FILE *out, uint64_t start_realtime_ns)
{
	char status[8192] = "";
	struct timespec cpu;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu);
	read_text("/proc/self/status", status, sizeof(status));
	put_metric(out, "cpu_seconds_total", (double)cpu.tv_sec + (double)cpu.tv_nsec / NS_PER_SEC,
		   "CPU time of the agent");
	put_metric(out, "resident_memory_bytes", status_bytes(status, "\nVmRSS:"),
		   "Its resident memory, with the ring and mapped files");
	put_metric(out, "anonymous_memory_bytes", status_bytes(status, "\nRssAnon:"),
		   "Its resident memory without them");
	put_metric(out, "start_time_seconds", (double)start_realtime_ns / NS_PER_SEC,
		   "When it started");
	put_metric(out, "updated_timestamp_seconds", (double)realtime_ns() / NS_PER_SEC,
		   "When it wrote this");
}

int health__write(const struct health *health, const char *path)
{
	AUTO(outfile__free) struct outfile *file = NULL;
	int err = outfile__open(path, (struct outfile_options){ .is_metrics = true }, &file);

	if (err)
		return err;
	FILE *out = outfile__stream(file);

	put_samples(out, health->stats);
	put_folder(out, health->intervals, health->recovered);
	if (health->push)
		put_push(out, health->push, health->intervals->removed_unsent);
	put_process(out, health->start_realtime_ns);
	return outfile__publish(file);
}
