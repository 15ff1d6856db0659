#include "output/diff.h"

/* It is never an object's first member. */
static void put_real(struct json *json, const char *key, const char *format, double value)
{
	fprintf(json->out, ", \"%s\": ", key);
	fprintf(json->out, format, value);
}

static void put_recording(struct json *json, const char *key,
			  const struct compared_recording *recording)
{
	json__open(json, key, '{');
	json__string(json, "path", recording->path);
	json__string(json, "target", recording->info->target ?: "");
	json__u64(json, "duration_ns", recording->duration_ns);
	json__u64(json, "samples", recording->counts.samples);
	json__u64(json, "lost_samples", stats_counts__lost_samples(&recording->counts));
	json__u64(json, "lost_events", stats_counts__lost_events(&recording->counts));
	json__u64(json, "missed_ticks", recording->counts.losses[LOSS_TICKS_MISSED]);
	json__u64(json, "truncated_stacks", stats_counts__truncated(&recording->counts));
	json__u64(json, "damaged_chunks", recording->outcome->damaged_chunks);
	json__bool(json, "finished", recording->outcome->finished);
	json__close(json, '}');
}

static void put_change(struct json *json, const struct change *change)
{
	json__string(json, "verdict", verdict__name(change->verdict));
	put_real(json, "before", "%.0f", change->amounts[BEFORE]);
	put_real(json, "after", "%.0f", change->amounts[AFTER]);
	put_real(json, "change", "%.0f", change__delta(change));
	json__u64(json, "before_samples", change->tallies[BEFORE].samples);
	json__u64(json, "after_samples", change->tallies[AFTER].samples);
	put_real(json, "p_value", "%.3g", change->p_value);
	json__bool(json, "fails", change->fails);
}

static void put_event(struct json *json, const struct keys *keys,
		      const struct compared_event *event)
{
	json__open(json, NULL, '{');
	json__string(json, "event", event->counter.name);
	json__string(json, "unit",
		     event->counter.weighing == WEIGH_BYTES    ? "bytes"
		     : event->counter.weighing == WEIGH_COUNTS ? "count"
							       : "ns");
	put_real(json, "after_scale", "%.9g", event->gauge.scale[AFTER]);
	json__open(json, "total", '{');
	put_change(json, &event->total);
	json__close(json, '}');
	json__open(json, "rows", '[');
	vec_for_each(row, &event->rows) {
		json__open(json, NULL, '{');
		for (size_t i = 0; i < keys->count; i++)
			json__string(json, key__name(keys->items[i]),
				     change_row__text(row, keys->items[i]));
		put_change(json, &row->change);
		json__close(json, '}');
	}
	json__close(json, ']');
	json__close(json, '}');
}

void diff_put_json(struct json *json, const char *key, const struct comparison *comparison)
{
	const struct comparison_options *options = &comparison->options;
	struct keys keys = comparison__columns(comparison);

	json__open(json, key, '{');
	put_recording(json, "before", &comparison->recordings[BEFORE]);
	put_recording(json, "after", &comparison->recordings[AFTER]);
	json__bool(json, "children", options->children);
	json__string(json, "normalize", normalize__name(options->normalize));
	put_real(json, "confidence", "%.9g", 100 * options->confidence);
	if (options->threshold >= 0)
		put_real(json, "threshold", "%.9g", 100 * options->threshold);
	else
		json__null(json, "threshold");
	json__bool(json, "fails", comparison->fails);
	json__open(json, "warnings", '[');
	vec_for_each(warning, &comparison->warnings)
		json__string(json, NULL, *warning);
	json__close(json, ']');
	json__open(json, "events", '[');
	vec_for_each(event, &comparison->events)
		put_event(json, &keys, event);
	json__close(json, ']');
	json__close(json, '}');
}

void diff_as_json(FILE *out, const struct comparison *comparison)
{
	diff_put_json(&(struct json){ .out = out }, NULL, comparison);
	fputc('\n', out);
}
