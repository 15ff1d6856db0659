/* Serves 2,000 requests. It frees each reply, and forgets to free each session. */
#include <stdlib.h>

void *volatile session, *volatile reply;

__attribute__((noinline)) void open_session(void)
{
	session = malloc(4096);
}

__attribute__((noinline)) void send_reply(void)
{
	reply = malloc(65536);
	free(reply);
	reply = NULL;
}

int main(void)
{
	for (int request = 0; request < 2000; request++) {
		open_session();
		send_reply();
	}
	return 0;
}
