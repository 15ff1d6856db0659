#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "perfdata/order.h"

#define CPUS 5

struct receiver {
	uint64_t count, time_ns, number;
};

static void add(struct order *order, uint64_t time_ns, uint64_t number)
{
	uint64_t body[] = { time_ns, number, 0, 0 };

	order__add(order, &(struct perf_record){ PERF_RECORD_SAMPLE, 0, 16 + number % 17,
						 (const uint8_t *)body, number, time_ns });
}

static void receive(struct order *order, struct receiver *receiver)
{
	for (struct perf_record record; order__next(order, &record); receiver->count++) {
		struct cursor c = perf_record__cursor(&record);

		assert_int_equal(cursor__u64(&c), record.time_ns);
		assert_int_equal(cursor__u64(&c), record.file_off);
		assert_true(record.time_ns > receiver->time_ns ||
			    (record.time_ns == receiver->time_ns &&
			     record.file_off > receiver->number));
		receiver->time_ns = record.time_ns;
		receiver->number = record.file_off;
	}
}

/* As perf does: each round empties the CPUs' buffers in turn, while time goes on. */
static void records_come_out_sorted_with_ties_in_file_order(void **state)
{
	for (unsigned int seed = 1; seed <= 50; seed++) {
		uint64_t emptied_ns[CPUS] = { 0 }, now_ns = 1, added = 0;
		struct receiver receiver = { 0 };
		struct order order = { 0 };
		unsigned int random = seed;

		for (int round = 0; round < 30; round++) {
			for (int cpu = 0; cpu < CPUS; cpu++) {
				now_ns += rand_r(&random) % 20;
				for (uint64_t at = emptied_ns[cpu] + 1; at <= now_ns;
				     at += rand_r(&random) % 8)
					add(&order, at, ++added);
				emptied_ns[cpu] = now_ns;
			}
			order__end_round(&order, round == 29);
			receive(&order, &receiver);
			assert_true(round < 3 || order.entries.count < added);
		}
		assert_int_equal(receiver.count, added);
		order__release(&order);
	}
}

static void a_wild_time_disturbs_only_the_next_round(void **state)
{
	struct order order = { 0 };
	struct perf_record record;

	add(&order, UINT64_MAX - 1, 1);
	for (uint64_t time_ns = 10; time_ns <= 30; time_ns += 10) {
		order__end_round(&order, false);
		while (order__next(&order, &record))
			;
		add(&order, time_ns, time_ns);
	}
	order__end_round(&order, false);
	assert_true(order__next(&order, &record));
	assert_int_equal(record.time_ns, 20);
	assert_false(order__next(&order, &record));
	order__release(&order);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(records_come_out_sorted_with_ties_in_file_order),
		cmocka_unit_test(a_wild_time_disturbs_only_the_next_round),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
