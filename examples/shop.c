/* Stands for a busy server: a parent that only waits, and two workers that serve until it ends. */
#include <unistd.h>

static volatile unsigned result;

__attribute__((noinline)) void parse_request(void)
{
	for (unsigned i = 0; i < 500000; i++)
		result = result * 31 + i;
}

__attribute__((noinline)) void render_page(void)
{
	for (unsigned i = 0; i < 2000000; i++)
		result = result * 33 + i;
}

__attribute__((noinline)) void serve(pid_t parent)
{
	while (getppid() == parent) {
		parse_request();
		render_page();
		usleep(10000);
	}
}

int main(void)
{
	pid_t parent = getpid();

	for (int worker = 0; worker < 2; worker++) {
		if (fork() == 0) {
			serve(parent);
			return 0;
		}
	}
	pause();
	return 0;
}
