#include <fcntl.h>
#include <unistd.h>

#include "check.h"
#include "system/container_config.h"
#include "system/container_files.h"

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define UID "5f1c0e3a-7b2d-4c1e-9a55-0d6e8f7a9b10"
#define POD "/kubepods/pod" UID
#define WEB "\tapp\texample.test/shop/web:1.4\tshop\tweb-7d9f8b6c5d-x2x7q\t"
#define TASK "io.containerd.runtime.v2.task/k8s.io/" ID "/config.json"
#define DOCKER_FILE "containers/" ID "/config.v2.json"
#define COMPOSED "docker\tshop-web-2\tnginx:1\t\t\tshop/web"
#define RENAMED "podman\trenamed\tlocalhost/work:1\t\t\t"
#define IN_SESSION "/user.slice/user-1234.slice/user@1234.service/user.slice/libpod-" ID ".scope"

/* Runs `setup` in an empty root, where `put FIXTURE PATH` makes a file. */
static void assert_names(const char *setup, const char *cgroup, const char *expected, bool is_final)
{
	char folder[] = "/tmp/truestack-node.XXXXXX";

	assert_non_null(mkdtemp(folder));
	AUTO(free)
	char *script = xasprintf("set -e; from=$PWD/tests/fixtures/containers; cd %s; "
				 "put() { install -D -m 644 $from/$1 $2; }; %s",
				 folder, setup);
	AUTO(free) char *removal = xasprintf("rm -r %s", folder);

	assert_int_equal(system(script), 0);
	AUTO(close) int root = open(folder, O_PATH);
	struct container_path where = container_path__parse(cgroup);
	struct container_names names;
	bool is_complete = container_files__read(root, &where, &names);
	AUTO(free) char *packed = container_names__pack(&names);

	assert_int_equal(system(removal), 0);
	assert_string_equal(packed, expected);
	assert_int_equal(is_complete, is_final);
}

static void each_runtimes_files_are_found(void **state)
{
	static const char *const cases[][3] = {
		{ "put containerd.json run/containerd/" TASK, POD "/" ID, "containerd" WEB },
		{ "put containerd.json run/k3s/containerd/" TASK,
		  POD "/cri-containerd-" ID ".scope", "containerd" WEB },
		{ "put crio.json run/containers/storage/overlay-containers/" ID
		  "/userdata/config.json",
		  POD "/crio-" ID ".scope/container", "crio" WEB },
		{ "put docker.json var/lib/docker/" DOCKER_FILE, "/docker/" ID, COMPOSED },
		{ "put docker.json var/lib/docker/231072.231072/" DOCKER_FILE, "/docker/" ID,
		  COMPOSED },
		{ "put docker.json data/" DOCKER_FILE "; mkdir -p etc/docker; "
		  "printf '\\357\\273\\277{\\r\\n\"data-root\": \"/data\"}\\r\\n' >etc/docker/daemon.json",
		  "/system.slice/docker-" ID ".scope", COMPOSED },
		{ "put podman.json var/lib/containers/storage/overlay-containers/containers.json",
		  "/machine.slice/libpod-" ID ".scope", RENAMED },
		{ "put podman.json var/lib/containers/storage/vfs-containers/volatile-containers.json",
		  "/libpod_parent/libpod-" ID, RENAMED },
		{ "mkdir -p var/log/containers; ln -s gone var/log/containers/web-0_shop_app-" ID
		  ".log",
		  POD "/" ID, "\tapp\t\tshop\tweb-0\t" },
		{ "mkdir -p var/log/pods/shop_web-0_" UID, POD "/crio-conmon-" ID ".scope",
		  "\t\t\tshop\tweb-0\t" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_names(cases[i][0], cases[i][1], cases[i][2], true);
}

static void a_pod_is_known_before_its_container(void **state)
{
	assert_names("mkdir -p var/log/pods/shop_web-0_" UID, POD "/" ID, "\t\t\tshop\tweb-0\t",
		     false);
}

static void odd_files_give_no_name(void **state)
{
#define FILE_THEN(change) "f=run/containerd/" TASK "; put containerd.json $f; " change
	static const char *const setups[] = {
		FILE_THEN("rm $f; mkfifo $f"),
		FILE_THEN("ln -sf $from/containerd.json $f"),
		FILE_THEN("rm $f; ln -s config.json $f"),
		FILE_THEN("truncate -s 300 $f"),
		FILE_THEN("truncate -s 100G $f"),
		FILE_THEN("sed -i s/5f1c0e3a/00000000/ $f"),
		FILE_THEN("sed -i 's/\"app\"/\"app\\\\u0000x\"/' $f"),
		FILE_THEN("sed -i 's/\"app\"/\"a\\\\tb\"/' $f"),
		FILE_THEN("sed -i 's/\"shop\"/[\"shop\"]/' $f"),
		FILE_THEN("head -c 9000 /dev/zero | tr '\\0' '[' >$f"),
	};

	for (size_t i = 0; i < ARRAY_SIZE(setups); i++)
		assert_names(setups[i], POD "/" ID, "", false);
}

static void a_users_container_is_named_from_that_users_files_only(void **state)
{
#define AT_HOME                                                        \
	"mkdir etc; echo u:x:1234:1234::/home/u:/bin/sh >etc/passwd; " \
	"put podman.json home/u/.local/share/containers/storage/overlay-containers/containers.json"
	assert_names(AT_HOME, IN_SESSION, "", false);
	assert_names(
		"put podman.json var/lib/containers/storage/overlay-containers/containers.json",
		IN_SESSION, "", false);
	if (geteuid()) {
		print_message("only root can make another user's files\n");
		skip();
	}
	assert_names(AT_HOME "; chown -R 1234 home/u", IN_SESSION, RENAMED, true);
}

static void a_file_of_too_many_values_is_not_parsed(void **state)
{
	static const char head[] = "[{\"id\":\"" ID "\",\"names\":[\"a\"]}";
	struct container_path where = container_path__parse("/libpod-" ID);
	AUTO(free) char *text = xmalloc(MIB);
	struct container_names names;

	for (size_t count = 2000; count <= 200000; count *= 100) {
		char *end = stpcpy(text, head);

		for (size_t i = 0; i < count; i++)
			end = stpcpy(end, ",{}");
		end = stpcpy(end, "]");
		assert_int_equal(
			container_config__read(CONFIG_PODMAN, text, end - text, &where, &names),
			count == 2000);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_runtimes_files_are_found),
		cmocka_unit_test(a_pod_is_known_before_its_container),
		cmocka_unit_test(odd_files_give_no_name),
		cmocka_unit_test(a_users_container_is_named_from_that_users_files_only),
		cmocka_unit_test(a_file_of_too_many_values_is_not_parsed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
