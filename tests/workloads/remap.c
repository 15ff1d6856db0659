/* Text that is unmapped, cut, replaced or moved while the process lives. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#include "scenario.h"
#include "workload.h"

#define READ_EXEC (PROT_READ | PROT_EXEC)
#define READ_WRITE (PROT_READ | PROT_WRITE)
#define HUGE_BYTES (2L << 20)

struct function {
	void *library;
	char *code;
	long file_off;
};

static struct function load(const char *library, const char *name)
{
	struct function function = { .library = dlopen(workload_path(library), RTLD_NOW) };
	Dl_info info;

	CHECK(function.library);
	function.code = dlsym(function.library, name);
	CHECK(function.code && dladdr(function.code, &info));
	/* GNU ld puts text at the same offset in the file as in memory. */
	function.file_off = function.code - (char *)info.dli_fbase;
	return function;
}

static void call(void *code, long ms)
{
	((hot_fn *)code)(ms);
}

static char *page_of(char *address)
{
	return address - (uintptr_t)address % PAGE_BYTES;
}

static char *map_anonymous(void *at, long size, int prot)
{
	char *memory =
		mmap(at, size, prot, MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0);

	CHECK(memory != MAP_FAILED);
	return memory;
}

static void map_text(void *at, long size, const char *library, long file_off)
{
	int fd = open(workload_path(library), O_RDONLY);

	CHECK(fd >= 0 && mmap(at, size, READ_EXEC, MAP_PRIVATE | MAP_FIXED, fd, file_off) == at);
	close(fd);
}

static void move(void *from, long size, void *to)
{
	CHECK(mremap(from, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, to) == to);
}

/* Returns the address at which the function was. */
static void *visit(const char *library, const char *name, const char *comm, long ms)
{
	struct function function = load(library, name);

	name_thread(comm);
	call(function.code, ms);
	CHECK(dlclose(function.library) == 0);
	return function.code;
}

static void swap(void)
{
	void *a = visit("liba.so", "a_hot", "swap-a", 1000);
	void *b = visit("libb.so", "b_hot", "swap-b", 2000);

	CHECK(a == b);
}

/* Swaps libraries until it is killed. The filler makes its /proc/PID/maps slow to read. */
static void churn(void)
{
	for (int i = 0; i < 1000; i++)
		map_anonymous(NULL, PAGE_BYTES, i % 2 ? PROT_READ : PROT_NONE);
	wait_for_test();
	for (;;) {
		visit("liba.so", "a_hot", "churn-a", 10);
		visit("libb.so", "b_hot", "churn-b", 10);
	}
}

static void anon_reuse(void)
{
	struct function a = load("liba.so", "a_hot");
	char *page = page_of(a.code);
	char copy[PAGE_BYTES];

	call(a.code, SPIN_MS);
	memcpy(copy, page, PAGE_BYTES);
	CHECK(dlclose(a.library) == 0);
	memcpy(map_anonymous(page, PAGE_BYTES, READ_WRITE), copy, PAGE_BYTES);
	CHECK(mprotect(page, PAGE_BYTES, READ_EXEC) == 0);
	name_thread("anon-code");
	call(a.code, SPIN_MS);
}

static char *load_middle_page(void)
{
	return load("libpages.so", "middle_hot").code;
}

static void call_neighbours(char *middle)
{
	call(middle - PAGE_BYTES, SPIN_MS);
	call(middle + PAGE_BYTES, SPIN_MS);
}

static void cut_munmap(void)
{
	char *middle = load_middle_page();

	CHECK(munmap(middle, PAGE_BYTES) == 0);
	call_neighbours(middle);
}

static void cut_mprotect(void)
{
	char *middle = load_middle_page();

	CHECK(mprotect(middle, PAGE_BYTES, PROT_READ) == 0);
	call_neighbours(middle);
	CHECK(mprotect(middle, PAGE_BYTES, READ_EXEC) == 0);
	call(middle, SPIN_MS);
}

static void cut_fixed(void)
{
	char *middle = load_middle_page();
	struct function b = load("libb.so", "b_hot");
	long in_page = b.file_off % PAGE_BYTES;

	CHECK(dlclose(b.library) == 0);
	map_text(middle, PAGE_BYTES, "libb.so", b.file_off - in_page);
	call(middle + in_page, SPIN_MS);
	call_neighbours(middle);
}

static void cut_mremap(void)
{
	char *middle = load_middle_page();
	char *elsewhere = map_anonymous(NULL, PAGE_BYTES, PROT_NONE);

	move(middle, PAGE_BYTES, elsewhere);
	call(elsewhere, SPIN_MS);
	call_neighbours(middle);
}

static void dontneed(void)
{
	char *middle = load_middle_page();

	call(middle - PAGE_BYTES, SPIN_MS);
	CHECK(madvise(middle - PAGE_BYTES, 3 * PAGE_BYTES, MADV_DONTNEED) == 0);
	call(middle, SPIN_MS);
}

static char *map_huge_page(void)
{
	char *memory = map_anonymous(NULL, 2 * HUGE_BYTES, READ_WRITE);

	return memory + -(uintptr_t)memory % HUGE_BYTES;
}

/* Does what programs do to get their text onto huge pages. */
static void huge_text(void)
{
	long middle_off = load("libpages.so", "middle_hot").file_off;
	char *text = map_huge_page();
	char *copy = map_huge_page();

	map_text(text, HUGE_BYTES, "libpages.so", 0);
	call(text + middle_off, SPIN_MS);
	CHECK(madvise(copy, HUGE_BYTES, MADV_HUGEPAGE) == 0);
	memcpy(copy, text, middle_off + PAGE_BYTES);
	CHECK(mprotect(copy, HUGE_BYTES, READ_EXEC) == 0);
	move(copy, HUGE_BYTES, text);
	name_thread("huge-copy");
	call(text + middle_off, SPIN_MS);
}

static void move_text(char mark)
{
	char *middle = load_middle_page(), *copy = map_anonymous(NULL, PAGE_BYTES, READ_WRITE);

	memcpy(copy, middle, PAGE_BYTES);
	copy[PAGE_BYTES - 1] ^= mark;
	CHECK(mprotect(copy, PAGE_BYTES, READ_EXEC) == 0);
	move(copy, PAGE_BYTES, middle);
	call(middle, 3L * SPIN_MS);
	usleep(500000); /* a busy recorder must still find the process */
}

static void moved_text(void)
{
	move_text(0);
}

static void other_text(void)
{
	move_text(1);
}

/* Writes a perf map within the clock tick in which the process began. */
static void map_at_once(void)
{
	char *code = map_anonymous(NULL, PAGE_BYTES, READ_WRITE | PROT_EXEC), path[32];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "wx");

	CHECK(map && fprintf(map, "%p %lx made_hot\n", code, PAGE_BYTES) > 0 && !fclose(map));
	memcpy(code, load_middle_page(), PAGE_BYTES);
	call(code, SPIN_MS);
	usleep(500000); /* a busy recorder must still find the process */
}

static const struct scenario scenarios[] = {
	{ "swap", swap },
	{ "churn", churn },
	{ "anon-reuse", anon_reuse },
	{ "cut-munmap", cut_munmap },
	{ "cut-mprotect", cut_mprotect },
	{ "cut-fixed", cut_fixed },
	{ "cut-mremap", cut_mremap },
	{ "dontneed", dontneed },
	{ "huge-text", huge_text },
	{ "moved-text", moved_text },
	{ "other-text", other_text },
	{ "at-once", map_at_once },
	{ 0 },
};

int main(int argc, char **argv)
{
	int status = run_scenarios(scenarios, argc, argv);

	/* Without destructors: those of a library that was cut may be gone. */
	_exit(status);
}
