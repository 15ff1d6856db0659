#include "check.h"
#include "system/container_names.h"

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define UID "5f1c0e3a-7b2d-4c1e-9a55-0d6e8f7a9b10"
#define ESCAPED_UID "5f1c0e3a_7b2d_4c1e_9a55_0d6e8f7a9b10"
#define STATIC_UID "33d556edd3ae8ef21980288cef77ae8b"

static void a_path_shows_its_pod_under_each_cgroup_driver(void **state)
{
	static const char *const cases[][2] = {
		{ "/kubepods/burstable/pod" UID "/" ID, UID },
		{ "/kubepods/pod" STATIC_UID, STATIC_UID },
		{ "/kubepods.slice/kubepods-pod" ESCAPED_UID ".slice/crio-conmon-" ID ".scope",
		  UID },
		{ "/kubelet.slice/kubelet-kubepods-besteffort-pod" ESCAPED_UID ".slice", UID },
		{ "/containerd.service/kubepods-pod" ESCAPED_UID ".slice:cri-containerd:" ID, UID },
		{ "/batch/pod" UID, "" },
		{ "/kubepods/pod" UID "0", "" },
		/* These paths are chosen by a user, or by a container's own processes. */
		{ "/user.slice/user-1000.slice/user@1000.service/kubepods/pod" UID "/" ID, "" },
		{ "/docker/" ID "/kubepods/pod" UID, "" },
		{ "/lxc.payload.a/kubepods/pod" UID, "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct container_path where = container_path__parse(cases[i][0]);

		assert_string_equal(where.pod_uid, cases[i][1]);
	}
}

static char *service_of(const char *pod, const char *uid, const char *container)
{
	AUTO(free) char *packed = xasprintf("crio\t%s\t\tns\t%s", container, pod);
	struct container_names names = container_names__unpack(packed);

	return container_names__service(&names, uid);
}

static void a_service_is_named_after_the_workload(void **state)
{
	static const char *const cases[][4] = {
		{ "web-7d9f8b6c5d-x2x7q", UID, "app", "ns/web/app" },
		{ "web-2-7d9f8b6c5d-x2x7q", UID, "app", "ns/web-2/app" },
		{ "node-exporter-x2x7q", UID, "app", "ns/node-exporter/app" },
		{ "shard-1-0", UID, "db", "ns/shard-1/db" },
		{ "backup-29012345-x2x7q", UID, "app", "ns/backup/app" },
		{ "backup-29012345-7-x2x7q", UID, "app", "ns/backup/app" },
		{ "debug-shell", UID, "sh", "ns/debug-shell/sh" },
		{ "web-7d9f8b6c5d-x2x7q", UID, "", "ns/web" },
		{ "etcd-master-1", STATIC_UID, "etcd", "ns/etcd/etcd" },
		{ "x2x7q", UID, "app", "ns/x2x7q/app" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO(free) char *service = service_of(cases[i][0], cases[i][1], cases[i][2]);

		assert_string_equal(service, cases[i][3]);
	}
}

/* As the controllers make it. */
static char *generate_name(unsigned int *seed, const char *owner, uint32_t kind)
{
	static const char letters[] = "bcdfghjklmnpqrstvwxz2456789";
	char middle[16] = "", ending[6] = "";

	if (kind == 1)
		snprintf(middle, sizeof(middle), "%u-",
			 100000 + 2 * (uint32_t)rand_r(seed) % 4000000000U);
	for (char *at = middle; *at && *at != '-'; at++)
		*at = letters[*at % 27];
	if (kind == 2)
		snprintf(middle, sizeof(middle), "%u-", 29000000 + choose(seed, 999999));
	for (size_t i = 0; i < 5; i++)
		ending[i] = letters[choose(seed, 27)];
	AUTO(free) char *base = xasprintf("%s-%s", owner, middle);

	return xasprintf("%.58s%s", base, ending);
}

static void replicas_and_rollouts_share_a_service_at_any_length(void **state)
{
	unsigned int seed = 1;

	for (int round = 0; round < 3000; round++) {
		char owner[64] = "";
		uint32_t kind = choose(&seed, 3), length = 1 + choose(&seed, kind == 2 ? 52 : 63);

		for (uint32_t i = 0; i < length; i++)
			owner[i] = i % 7 == 5 && i + 1 < length ? '-' : "aeiou"[choose(&seed, 5)];
		AUTO(free) char *first = generate_name(&seed, owner, kind);
		AUTO(free) char *second = generate_name(&seed, owner, kind);
		AUTO(free) char *service = service_of(first, UID, "c");
		AUTO(free) char *same = service_of(second, UID, "c");
		AUTO(free) char *expected = xasprintf("ns/%s/c", owner);

		assert_string_equal(service, same);
		if (length < 58)
			assert_string_equal(service, expected);
	}
}

static void patterns_match_whole_names_only(void **state)
{
	static const char *const good[] = { "shop",    "web",	       "web-0",
					    "app",     "shop/web",     "shop/web-0",
					    "web/app", "shop/web/app", "shop/web-0/app" };
	static const char *const bad[] = { "",		"sho",	    "web-",	   "shop/",
					   "other/web", "shop/app", "shop/web/ap", "shop/web-1",
					   "/app" };
	struct container_names names = container_names__unpack("crio\tapp\t\tshop\tweb-0");

	for (size_t i = 0; i < ARRAY_SIZE(good); i++)
		assert_true(container_names__match(&names, UID, good[i]));
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_false(container_names__match(&names, UID, bad[i]));
}

static void a_recordings_names_are_safe_to_show(void **state)
{
	struct container_names names =
		container_names__unpack("docker\ta\033[2J\n\xff\t\t\t\t\tlater");
	AUTO(free) char *label = container_names__label(&names);

	assert_string_equal(label, "docker:a_[2J__");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_path_shows_its_pod_under_each_cgroup_driver),
		cmocka_unit_test(a_service_is_named_after_the_workload),
		cmocka_unit_test(replicas_and_rollouts_share_a_service_at_any_length),
		cmocka_unit_test(patterns_match_whole_names_only),
		cmocka_unit_test(a_recordings_names_are_safe_to_show),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
