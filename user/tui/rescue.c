#include "tui/rescue.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

static struct {
	struct rescue_options options;
	struct termios modes;
	pid_t pid; /* a forked command has the handlers too, until it execs */
	const char *_Atomic sequence;
} rescue;

static void on_fatal(int number)
{
	const char *sequence = getpid() == rescue.pid ? rescue.sequence : NULL;
	int fd = rescue.options.terminal_fd;

	if (sequence && !tcsetattr(fd, TCSANOW, &rescue.modes))
		(void)!write(fd, sequence, strlen(sequence));
	signal(number, SIG_DFL);
	raise(number);
}

static void on_notice(int number)
{
	int saved = errno;

	(void)!write(rescue.options.wake_fd, &(uint8_t){ number }, 1);
	errno = saved;
}

static sighandler_t handler_for(int number)
{
	switch (number) {
	case SIGWINCH:
	case SIGTSTP:
	case SIGCONT:
		return on_notice;
	case SIGCHLD:
	case SIGURG:
	case SIGTTIN:
	case SIGTTOU:
		return SIG_DFL;
	default:
		return on_fatal;
	}
}

static void replace_handler(int number, sighandler_t old, sighandler_t new)
{
	struct sigaction action;

	if (!sigaction(number, NULL, &action) && action.sa_handler == old)
		sigaction(number, &(struct sigaction){ .sa_handler = new, .sa_flags = SA_RESTART },
			  NULL);
}

void rescue__install(const struct rescue_options *options)
{
	rescue.options = *options;
	rescue.pid = getpid();
	tcgetattr(options->terminal_fd, &rescue.modes);
	for (int number = 1; number < NSIG; number++)
		replace_handler(number, SIG_DFL, handler_for(number));
}

void rescue__remove(void)
{
	for (int number = 1; number < NSIG; number++)
		replace_handler(number, handler_for(number), SIG_DFL);
}

void rescue__arm(const char *sequence)
{
	rescue.sequence = sequence;
}

void rescue__suspend(void)
{
	replace_handler(SIGTSTP, on_notice, SIG_DFL);
	raise(SIGTSTP);
	replace_handler(SIGTSTP, SIG_DFL, on_notice);
}
