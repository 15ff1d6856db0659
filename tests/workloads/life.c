/* Forks, execs, renames and exits that a profiler can get wrong. */
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "scenario.h"
#include "workload.h"

#define TEXT(macro) QUOTE(macro)
#define QUOTE(word) #word
#define WORKERS 10

static pthread_t leader;
static pthread_barrier_t barrier;

static void leader_hot(void)
{
	spin(SPIN_MS);
}

static void worker_hot(void)
{
	spin(SPIN_MS);
}

static void child_hot(void)
{
	spin(SPIN_MS);
}

static pthread_t start_thread(void *(*function)(void *), void *argument)
{
	pthread_t thread;

	CHECK(pthread_create(&thread, NULL, function, argument) == 0);
	return thread;
}

static void reap(void)
{
	int status;

	CHECK(wait(&status) > 0 && status == 0);
}

static void *work_after_barrier(void *unused)
{
	pthread_barrier_wait(&barrier);
	worker_hot();
	return unused;
}

static void rename_other(void)
{
	pthread_barrier_init(&barrier, NULL, 2);
	pthread_t worker = start_thread(work_after_barrier, NULL);

	/* For another thread, this writes /proc/self/task/TID/comm. */
	CHECK(pthread_setname_np(worker, "renamed") == 0);
	pthread_barrier_wait(&barrier);
	leader_hot();
	pthread_join(worker, NULL);
}

static void exec_fails(void)
{
	char junk[] = "/tmp/junk.XXXXXX";
	int fd = mkstemp(junk);

	CHECK(fd >= 0 && write(fd, "junk\n", 5) == 5 && close(fd) == 0);
	CHECK(execl("/no/such/program", "missing", NULL) < 0);
	CHECK(execl(junk, "forbidden", NULL) < 0);
	CHECK(chmod(junk, 0700) == 0);
	CHECK(execl(junk, "malformed", NULL) < 0);
	CHECK(unlink(junk) == 0);
	leader_hot();
}

/* The child spins once the parent has exited or execed, which closes the pipe. */
static void parent_exits(void)
{
	int ends[2];
	char byte;

	CHECK(pipe2(ends, O_CLOEXEC) == 0);
	pid_t child = fork();

	CHECK(child >= 0);
	if (child > 0)
		return;
	close(ends[1]);
	CHECK(read(ends[0], &byte, 1) == 0);
	child_hot();
	_exit(0);
}

static void parent_execs(void)
{
	parent_exits();
	CHECK(execl(workload_path("spin-b"), "spin-b", TEXT(SPIN_MS), NULL) == 0);
}

static void with_vfork(void)
{
	const char *program = workload_path("spin-b");

	if (vfork() == 0) { /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
		execl(program, program, TEXT(SPIN_MS), NULL);
		_exit(1);
	}
	leader_hot();
	reap();
}

static void spawn(const char *name, char *ms)
{
	char *argv[] = { (char *)workload_path(name), ms, NULL };

	CHECK(posix_spawn(NULL, argv[0], NULL, NULL, argv, environ) == 0);
}

static void with_spawn(void)
{
	spawn("spin-b", TEXT(SPIN_MS));
	leader_hot();
	reap();
}

static void short_lives(void)
{
	spawn("spin-a", "20");
	for (int i = 1; i < 200; i++) {
		spawn("spin-a", "20");
		reap();
	}
	reap();
}

static void *outlive_leader(void *unused)
{
	CHECK(pthread_join(leader, NULL) == 0);
	wait_for_test();
	worker_hot();
	return unused;
}

static void leader_exits(void)
{
	leader = pthread_self();
	start_thread(outlive_leader, NULL);
	pthread_exit(NULL);
}

/* It waits before making its threads too, so that the test can choose their ids. */
static void ten_threads(void)
{
	pthread_t workers[WORKERS];

	wait_for_test();
	pthread_barrier_init(&barrier, NULL, WORKERS + 1);
	for (int i = 0; i < WORKERS; i++)
		workers[i] = start_thread(work_after_barrier, NULL);
	wait_for_test();
	pthread_barrier_wait(&barrier);
	leader_hot();
	for (int i = 0; i < WORKERS; i++)
		pthread_join(workers[i], NULL);
}

static void *work_as(void *name)
{
	name_thread(name);
	worker_hot();
	return NULL;
}

static void odd_names(void)
{
	/* The kernel keeps 15 bytes, which cuts the last name inside its final character. */
	char *names[] = { "a b", "[x 0]", "a;b", "a) R 1", "new\nline", "cut-in-utf8-..\u20ac" };

	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++)
		pthread_join(start_thread(work_as, names[i]), NULL);
}

static const struct scenario scenarios[] = {
	{ "rename-other", rename_other },
	{ "exec-fails", exec_fails },
	{ "parent-exits", parent_exits },
	{ "parent-execs", parent_execs },
	{ "vfork", with_vfork },
	{ "posix-spawn", with_spawn },
	{ "short-lives", short_lives },
	{ "leader-exits", leader_exits },
	{ "ten-threads", ten_threads },
	{ "odd-names", odd_names },
	{ 0 },
};

int main(int argc, char **argv)
{
	return run_scenarios(scenarios, argc, argv);
}
