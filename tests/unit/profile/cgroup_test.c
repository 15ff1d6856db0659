#include "profile/cgroup.h"
#include "recording/tape.h"

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static void paths_get_short_names(void **state)
{
	static const char *const cases[][2] = {
		{ "", "[unknown]" },
		{ "/", "/" },
		{ "/batch/job", "/batch/job" },
		{ "/system.slice/nginx.service/workers", "nginx.service" },
		{ "/user.slice/user@1000.service/app.slice/editor.scope", "editor.scope" },
		{ "/system.slice/docker.service", "docker.service" },
		{ "/system.slice/docker-" ID ".scope/init.scope", "docker:0123456789ab" },
		{ "/docker/" ID, "docker:0123456789ab" },
		{ "/kubepods.slice/a.slice/cri-containerd-" ID ".scope",
		  "containerd:0123456789ab" },
		{ "/kubepods.slice/a.slice/crio-" ID ".scope", "crio:0123456789ab" },
		{ "/kubepods/burstable/pod1-2/" ID, "kubepods:0123456789ab" },
		{ "/containerd.service/kubepods-a.slice:cri-containerd:" ID,
		  "kubepods:0123456789ab" },
		{ "/machine.slice/libpod-" ID ".scope/container", "podman:0123456789ab" },
		{ "/machine.slice/libpod-conmon-" ID ".scope", "libpod-conmon-" ID ".scope" },
		{ "/lxc.payload.web/system.slice/cron.service", "lxc:web" },
		{ "/lxc/101/ns", "lxc:101" },
		{ "/machine.slice/systemd-nspawn@db.service/payload", "nspawn:db" },
		{ "/machine.slice/machine-a\\x2db.scope/payload", "machine:a-b" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO(free) char *name = cgroup_name(cases[i][0]);

		assert_string_equal(name, cases[i][1]);
	}
}

static void patterns_match_names_and_subtrees(void **state)
{
	assert_true(cgroup_matches("/a/b", "/a"));
	assert_true(cgroup_matches("/a", "/a/"));
	assert_true(cgroup_matches("/a", "/"));
	assert_true(cgroup_matches("/a/b", "/sys/fs/cgroup/a"));
	assert_false(cgroup_matches("/ab", "/a"));
	assert_false(cgroup_matches("", "/"));
	assert_true(cgroup_matches("/system.slice/nginx.service", "nginx"));
	assert_false(cgroup_matches("/system.slice/nginx.service", "ngin"));
	assert_true(cgroup_matches("/docker/" ID, "docker:0123456789ab"));
	assert_true(cgroup_matches("/docker/" ID, "0123456789ab"));
	assert_true(cgroup_matches("/docker/" ID, ID));
	assert_false(cgroup_matches("/docker/" ID, "docker"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(paths_get_short_names),
		cmocka_unit_test(patterns_match_names_and_subtrees),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
