// load NAME COUNT, or load shell COMMAND: the loads of scripts/bench. Each prints its own seconds.
// load gaps SECONDS prints when it was kept from running, in nanoseconds.
// load peak COMMAND... prints the command's peak memory in KiB, which a large parent would hide.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

template <int Depth> __attribute__((noinline)) static long descend(unsigned path)
{
	if constexpr (Depth == 0) {
		std::map<std::string, long> table;

		for (unsigned i = 0; i < 200; i++)
			table[std::to_string(path * i)] += i;
		return table.size();
	} else {
		volatile char locals[64] = { 1 };

		if (Depth % 16 == 0 && path >> Depth / 16 & 1)
			return descend<Depth - 1>(path) * 3 + locals[0];
		return descend<Depth - 1>(path) + locals[1];
	}
}

static void deep(long rounds)
{
	auto work = [rounds] {
		for (long i = 0; i < rounds; i++)
			descend<100>(i);
	};
	std::thread other(work);

	work();
	other.join();
}

// Nearly every sample has a stack of its own, 5,000 frames deep.
__attribute__((noinline)) static long chain(int depth)
{
	volatile long sum = 0;

	for (int i = 0; !depth && i < 100000; i++)
		sum = sum + i;
	if (depth)
		sum = chain(depth - 1);
	return sum;
}

__attribute__((noinline)) static long fork_paths(long path, int bits);

template <int Side> __attribute__((noinline)) static long take_side(long path, int bits)
{
	volatile long sum = fork_paths(path >> 1, bits - 1);

	return sum + Side;
}

static long fork_paths(long path, int bits)
{
	if (!bits)
		return chain(5000);
	return path & 1 ? take_side<1>(path, bits) : take_side<2>(path, bits);
}

// A pause between two readings of the clock is an interrupt, or another thread's turn.
static void watch_clock(long seconds)
{
	using namespace std::chrono;
	volatile char deep_stack[10000];
	std::vector<std::pair<long, long>> pauses;
	auto start = steady_clock::now(), last = start;

	pauses.reserve(1000000);
	for (auto &byte : deep_stack)
		byte = 0;
	for (auto now = start; now - start < seconds * 1s; last = now, now = steady_clock::now())
		if (now - last > 500ns)
			pauses.emplace_back(last.time_since_epoch() / 1ns,
					    now.time_since_epoch() / 1ns);
	for (auto [from, to] : pauses)
		printf("%ld %ld\n", from, to);
}

static int peak(char **argv)
{
	struct rusage usage;
	pid_t child;
	int status;

	if (posix_spawn(&child, argv[0], nullptr, nullptr, argv, environ) ||
	    wait4(child, &status, 0, &usage) < 0 || status)
		return 1;
	printf("\n%ld\n", usage.ru_maxrss);
	return 0;
}

static void execs(long count)
{
	char *argv[] = { (char *)"/bin/true", nullptr };

	for (pid_t child; count--; waitpid(child, nullptr, 0))
		if (posix_spawn(&child, argv[0], nullptr, nullptr, argv, argv + 1))
			exit(1);
}

// With `keep`, the mappings pile up.
static void maps(long count, bool keep)
{
	int fd = open("/bin/true", O_RDONLY);

	while (count--) {
		void *page = mmap(nullptr, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);

		if (page == MAP_FAILED || (!keep && munmap(page, 4096)))
			exit(1);
	}
}

static void data_maps(long count)
{
	while (count--) {
		void *page = mmap(nullptr, 4096, PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		if (page == MAP_FAILED || munmap(page, 4096))
			exit(1);
	}
}

static void faults(long count)
{
	const long pages = 256;
	static char *memory = (char *)mmap(nullptr, pages * 4096, PROT_READ | PROT_WRITE,
					   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	while (count--) {
		memory[count % pages * 4096] = 1;
		if (count % pages == 0)
			madvise(memory, pages * 4096, MADV_DONTNEED);
	}
}

static void ping_pong(long count)
{
	int there[2], back[2];
	char byte = 0;

	if (pipe(there) || pipe(back))
		exit(1);
	auto relay = [&byte, count](int from, int to) {
		for (long i = 0; i < count; i++)
			if (read(from, &byte, 1) != 1 || write(to, &byte, 1) != 1)
				exit(1);
	};
	std::thread other(relay, there[0], back[1]);

	if (write(there[1], &byte, 1) == 1)
		relay(back[0], there[1]);
	other.join();
}

int main(int argc, char **argv)
{
	std::string load = argc > 2 ? argv[1] : "";
	auto start = std::chrono::steady_clock::now();
	long count = argc > 2 ? atol(argv[2]) : 0;

	if (load == "gaps")
		return watch_clock(count), 0;
	if (load == "peak")
		return peak(argv + 2);
	if (load == "deep")
		deep(count);
	else if (load == "distinct")
		while (count--)
			fork_paths(count, 20);
	else if (load == "execs")
		execs(count);
	else if (load == "maps" || load == "kept-maps")
		maps(count, load == "kept-maps");
	else if (load == "data-maps")
		data_maps(count);
	else if (load == "faults")
		faults(count);
	else if (load == "ping-pong")
		ping_pong(count);
	else if (load == "syscalls")
		while (count--)
			getppid();
	else if (load != "shell" || system(argv[2]))
		return 1;
	printf("%f\n",
	       std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}
