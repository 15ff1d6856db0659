#include "perfdata/order.h"

#define MAX_ROUND_SIZE (256 * MIB)

struct stored {
	uint64_t file_off;
	uint32_t type;
	uint16_t misc, size;
};

void order__add(struct order *order, const struct perf_record *record)
{
	typeof(order->rounds[0]) *round = &order->rounds[order->current];
	struct stored stored = { record->file_off, record->type, record->misc, record->size };
	size_t at = round->count;

	round->count += sizeof(stored) + ((record->size + 7U) & ~7U);
	vec_reserve(round, round->count);
	memcpy(round->items + at, &stored, sizeof(stored));
	if (record->size)
		memcpy(round->items + at + sizeof(stored), record->body, record->size);
	vec_push(&order->entries, (struct order_entry){ record->time_ns, order->current, at });
	order->latest_ns = max_u64(order->latest_ns, record->time_ns);
}

bool order__is_full(const struct order *order)
{
	return order->rounds[order->current].count +
		       order->entries.count * sizeof(struct order_entry) >
	       MAX_ROUND_SIZE;
}

static size_t end_of_run(const struct order_entry *entries, size_t at, size_t count)
{
	if (at == count)
		return at;
	for (at++; at < count && entries[at - 1].time_ns <= entries[at].time_ns;)
		at++;
	return at;
}

/* A round is one sorted run for each CPU, so merging runs beats qsort, and keeps ties in place. */
static void sort_entries(struct order *order)
{
	size_t count = order->entries.count;

	vec_reserve(&order->scratch, count);
	while (end_of_run(order->entries.items, 0, count) < count) {
		const struct order_entry *from = order->entries.items;
		struct order_entry *to = order->scratch.items;

		for (size_t left = 0; left < count;) {
			size_t middle = end_of_run(from, left, count), right = middle;
			size_t end = end_of_run(from, middle, count);

			while (left < middle || right < end) {
				bool from_left =
					right == end || (left < middle &&
							 from[left].time_ns <= from[right].time_ns);

				*to++ = from[from_left ? left++ : right++];
			}
			left = end;
		}
		memcpy(order->entries.items, order->scratch.items, count * sizeof(*to));
	}
}

void order__end_round(struct order *order, bool is_last)
{
	uint64_t safe_ns = is_last || order->keeps_order ? UINT64_MAX : order->previous_latest_ns;

	if (!order->keeps_order)
		sort_entries(order);
	while (order->ready < order->entries.count &&
	       order->entries.items[order->ready].time_ns <= safe_ns)
		order->ready++;
	order->previous_latest_ns = order->latest_ns;
	order->latest_ns = 0;
	/* All of the earlier round is ready, so its memory is free once that has been taken. */
	order->current ^= 1;
	order->rounds[order->current].count = 0;
}

bool order__next(struct order *order, struct perf_record *record)
{
	struct order_entry *entries = order->entries.items;
	struct stored stored;

	if (order->taken == order->ready) {
		order->entries.count -= order->taken;
		if (order->taken)
			memmove(entries, entries + order->taken,
				order->entries.count * sizeof(*entries));
		order->taken = order->ready = 0;
		return false;
	}
	struct order_entry entry = entries[order->taken++];
	const uint8_t *bytes = order->rounds[entry.round].items + entry.at;

	memcpy(&stored, bytes, sizeof(stored));
	*record = (struct perf_record){ .type = stored.type,
					.misc = stored.misc,
					.size = stored.size,
					.body = bytes + sizeof(stored),
					.file_off = stored.file_off,
					.time_ns = entry.time_ns };
	return true;
}

uint64_t order__earliest_ns(const struct order *order)
{
	uint64_t earliest = order->latest_ns;

	vec_for_each(entry, &order->entries) {
		if (entry->time_ns && (!earliest || entry->time_ns < earliest))
			earliest = entry->time_ns;
	}
	return earliest;
}

void order__release(struct order *order)
{
	vec_free(&order->rounds[0]);
	vec_free(&order->rounds[1]);
	vec_free(&order->entries);
	vec_free(&order->scratch);
}
