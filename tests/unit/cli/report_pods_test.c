#include "cli/invoke.h"
#include "profile/origins.h"

#define ID(digit) digit "123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define POD "/kubepods/pod5f1c0e3a-7b2d-4c1e-9a55-0d6e8f7a9b10/"

static const struct {
	const char *cgroup, *container, *service;
} places[] = {
	{ POD ID("0"), "crio\tapp\tweb:1\tshop\tweb-7d9f8b6c5d-x2x7q", "shop/web/app" },
	{ POD ID("1"), "crio\tapp\tweb:2\tshop\tweb-5c6b47f9d-kq4zn", "shop/web/app" },
	{ POD ID("2"), "crio\tapp\t\ttest\tweb-0", "test/web/app" },
	{ "/docker/" ID("3"), "docker\tshop-db-1\t\t\t\tshop/db", "docker:shop/db" },
	{ "/docker/" ID("4"), NULL, "docker:4123456789ab" },
	{ "/system.slice/cron.service", "", "cron" },
	{ "/machine.slice/libpod-conmon-" ID("5") ".scope", "", "comm" },
};

/* All are of one thread, so each needs a row of its own in the table of threads. */
static struct event sample_in(struct tape *tape, size_t place)
{
	struct event event = tape__sample(tape, 10, "comm", "app:main");

	event.sample.cgroup = places[place].cgroup;
	event.sample.container = places[place].container;
	return event;
}

static void assert_rows(const char *options, const char *rows)
{
	AUTO(free) char *line = xasprintf("report --format json %s", options);
	AUTO(free) char *expected = xstrdup(rows);
	struct tape tape;

	tape__start(&tape, 1);
	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		tape__put(&tape, sample_in(&tape, i));
	tape__finish(&tape);
	struct invocation done = invoke(tape.path, line);

	for (char *at = expected; (at = strchr(at, '\''));)
		*at = '"';
	assert_contains(done.out, expected);
	invocation__release(&done);
	tape__release(&tape);
}

static void names_are_sort_keys(void **state)
{
	assert_rows("-s namespace",
		    "[{'namespace': '[none]', 'samples': 4}, "
		    "{'namespace': 'shop', 'samples': 2}, {'namespace': 'test', 'samples': 1}]");
	assert_rows("-s container", "[{'container': 'app', 'samples': 3}, "
				    "{'container': '[none]', 'samples': 2}, "
				    "{'container': 'docker:4123456789ab', 'samples': 1}, "
				    "{'container': 'shop-db-1', 'samples': 1}]");
	assert_rows("-s cgroup,pod", "{'cgroup': 'test/web-0/app', 'pod': 'web-0', 'samples': 1}");
}

static void names_are_filters(void **state)
{
	static const struct {
		const char *filter;
		int samples;
	} cases[] = {
		{ "--namespace shop", 2 },
		{ "--namespace shop,test", 3 },
		{ "--pod web", 3 },
		{ "--pod shop/web", 2 },
		{ "--pod web --namespace test", 1 },
		{ "--pod web-5c6b47f9d-kq4zn", 1 },
		{ "--container app,shop-db-1", 4 },
		{ "--container 4123456789ab,cron", 1 },
		{ "--cgroup docker:shop/db,cron", 2 },
		{ "--cgroup kubepods:0123456789ab", 1 },
		{ "--cgroup shop/web/app", 2 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO(free) char *options = xasprintf("-s comm %s", cases[i].filter);
		AUTO(free)
		char *rows = xasprintf("[{'comm': 'comm', 'samples': %d}]", cases[i].samples);

		assert_rows(options, rows);
	}
}

static void replicas_are_origins_of_one_service(void **state)
{
	AUTO(origins__free) struct origins *origins = origins__new(NULL);
	struct tape tape;

	tape__start(&tape, 1);
	for (size_t i = 0; i < 2 * ARRAY_SIZE(places); i++) {
		struct event event = sample_in(&tape, i % ARRAY_SIZE(places));
		uint32_t id = origins__take(origins, &event);

		assert_int_equal(id, i % ARRAY_SIZE(places));
		assert_string_equal(origins__get(origins, id).service, places[id].service);
	}
	assert_string_equal(origins__get(origins, 1).container_id, ID("1"));
	assert_string_equal(origins__get(origins, 1).image, "web:2");
	tape__release(&tape);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_are_sort_keys),
		cmocka_unit_test(names_are_filters),
		cmocka_unit_test(replicas_are_origins_of_one_service),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
