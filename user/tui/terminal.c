#include "tui/terminal.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <errno.h>
#include <fallback.terminfo.h>
#include <fcntl.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "tui/rescue.h"

#define FALLBACK_NAME "truestack-ansi"
#define ESCAPE_DELAY_MS 50
#define BACKGROUND_POLL_MS 200
/* Beyond this, the rest of a window stays empty. */
#define MAX_SIDE 1024

struct terminal {
	FILE *file;
	int wake[2];
	SCREEN *screen;
	char *leave; /* the bytes that leave the full screen */
	bool is_utf8, has_colours, is_shown;
};

/* A terminal's description may not match what it sends, so the common spellings are all known. */
static const struct {
	int code;
	uint32_t press;
	const char *spellings[4];
} keys[] = {
	{ KEY_UP, PRESS_UP, { "\033[A", "\033OA" } },
	{ KEY_DOWN, PRESS_DOWN, { "\033[B", "\033OB" } },
	{ KEY_RIGHT, PRESS_RIGHT, { "\033[C", "\033OC" } },
	{ KEY_LEFT, PRESS_LEFT, { "\033[D", "\033OD" } },
	{ KEY_PPAGE, PRESS_PAGE_UP, { "\033[5~" } },
	{ KEY_NPAGE, PRESS_PAGE_DOWN, { "\033[6~" } },
	{ KEY_HOME, PRESS_HOME, { "\033[H", "\033OH", "\033[1~", "\033[7~" } },
	{ KEY_END, PRESS_END, { "\033[F", "\033OF", "\033[4~", "\033[8~" } },
	{ KEY_BTAB, PRESS_BACK_TAB, { "\033[Z" } },
	{ KEY_BACKSPACE, PRESS_BACKSPACE },
	{ KEY_ENTER, PRESS_ENTER },
};

/* Either may be redirected, to keep a command's output. */
static int output_fd(void)
{
	return isatty(STDOUT_FILENO) ? STDOUT_FILENO : STDERR_FILENO;
}

int terminal__check(void)
{
	const char *name = getenv("TERM") ?: "";

	if (!isatty(output_fd()))
		return log_fail(
			-ENOTTY,
			"top needs a terminal (with ssh, pass -t); in a script, use `truestack record` and `truestack report`");
	if (!strcmp(name, "dumb"))
		return log_fail(
			-ENOTTY,
			"TERM=dumb cannot move the cursor; set TERM, or use `truestack report`");
	return 0;
}

/* The names of locales are not looked up: a static program may not be able to load them. */
static bool choose_utf8(void)
{
	const char *const variables[] = { "LC_ALL", "LC_CTYPE", "LANG" };

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		const char *name = getenv(variables[i]);

		if (name && *name)
			return (strcasestr(name, "utf-8") || strcasestr(name, "utf8")) &&
			       setlocale(LC_CTYPE, "C.UTF-8");
	}
	return false;
}

static const char *capability(const char *name)
{
	const char *text = tigetstr(name);

	return text && (intptr_t)text != -1 ? text : "";
}

/* ncurses takes a whole description, in base64, in place of a folder's name. */
static SCREEN *new_fallback_screen(FILE *file)
{
	const char *folder = getenv("TERMINFO");
	AUTO(free) char *saved = folder ? xstrdup(folder) : NULL;

	setenv("TERMINFO", FALLBACK_TERMINFO, 1);
	SCREEN *screen = newterm(FALLBACK_NAME, file, file);

	if (saved)
		setenv("TERMINFO", saved, 1);
	else
		unsetenv("TERMINFO");
	return screen;
}

/* Without the delays, such as `$<2>`, that only ncurses understands. */
static char *leaving_sequence(void)
{
	char *text = xasprintf("%s%s%s%s\r", capability("sgr0"), capability("rmkx"),
			       capability("cnorm"), capability("rmcup"));

	for (char *at, *end; (at = strstr(text, "$<")) && (end = strchr(at, '>'));)
		memmove(at, end + 1, strlen(end + 1) + 1);
	return text;
}

static void set_modes(struct terminal *terminal)
{
	const short colours[] = {
		[STYLE_RED] = COLOR_RED, [STYLE_YELLOW] = COLOR_YELLOW, [STYLE_CYAN] = COLOR_CYAN
	};
	const char *no_colour = getenv("NO_COLOR");

	cbreak();
	noecho();
	nodelay(stdscr, true);
	keypad(stdscr, true);
	typeahead(-1);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		for (size_t j = 0; j < ARRAY_SIZE(keys->spellings) && keys[i].spellings[j]; j++)
			define_key(keys[i].spellings[j], keys[i].code);
	terminal->has_colours = !(no_colour && *no_colour) && has_colors() && start_color() == OK &&
				use_default_colors() == OK;
	for (short pair = 1; terminal->has_colours && pair < (short)ARRAY_SIZE(colours); pair++)
		init_pair(pair, colours[pair], -1);
}

static void follow_size(const struct terminal *terminal)
{
	struct winsize size;

	if (!ioctl(fileno(terminal->file), TIOCGWINSZ, &size) && size.ws_row && size.ws_col)
		resize_term(min_u64(size.ws_row, MAX_SIDE), min_u64(size.ws_col, MAX_SIDE));
	clearok(curscr, true);
}

/* Standard input may carry a recording, and standard error may be open for writing alone. */
static FILE *open_terminal(void)
{
	AUTO(free) char *path = xasprintf("/proc/self/fd/%d", output_fd());
	bool can_read = (fcntl(output_fd(), F_GETFL) & O_ACCMODE) == O_RDWR;
	int fd = can_read ? fcntl(output_fd(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
			  : open(path, O_RDWR | O_CLOEXEC | O_NOCTTY);

	return fd < 0 ? NULL : fdopen(fd, "r+");
}

int terminal__open(struct terminal **out)
{
	AUTO(terminal__close) struct terminal *terminal = xmalloc(sizeof(*terminal));

	*terminal = (struct terminal){ .file = open_terminal(), .wake = { -1, -1 } };
	if (!terminal->file || pipe2(terminal->wake, O_CLOEXEC | O_NONBLOCK))
		return log_fail(-errno, "cannot open the terminal: %m");
	terminal->is_utf8 = choose_utf8();
	/* ncurses leaves alone the signals that are already caught. */
	rescue__install(&(struct rescue_options){ fileno(terminal->file), terminal->wake[1] });
	terminal->screen = newterm(NULL, terminal->file, terminal->file)
				   ?: new_fallback_screen(terminal->file);
	if (!terminal->screen)
		return log_fail(-ENOTTY, "cannot set up the terminal; try TERM=xterm");
	terminal->leave = leaving_sequence();
	rescue__arm(terminal->leave);
	terminal->is_shown = true;
	set_modes(terminal);
	follow_size(terminal);
	*out = MOVE(terminal);
	return 0;
}

/* From the background too, where it would otherwise be stopped. */
static void hide(struct terminal *terminal)
{
	sigset_t output, old;

	sigemptyset(&output);
	sigaddset(&output, SIGTTOU);
	pthread_sigmask(SIG_BLOCK, &output, &old);
	if (terminal->is_shown)
		endwin();
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	terminal->is_shown = false;
	rescue__arm(NULL);
}

void terminal__close(struct terminal *terminal)
{
	if (!terminal)
		return;
	hide(terminal);
	rescue__remove();
	if (terminal->screen)
		delscreen(terminal->screen);
	if (terminal->file)
		fclose(terminal->file);
	close_auto(&terminal->wake[0]);
	close_auto(&terminal->wake[1]);
	free(terminal->leave);
	free(terminal);
}

static bool is_in_foreground(const struct terminal *terminal)
{
	pid_t group = tcgetpgrp(fileno(terminal->file));

	return group < 0 || group == getpgrp();
}

static void take_signals(struct terminal *terminal)
{
	for (uint8_t number; read(terminal->wake[0], &number, 1) == 1;) {
		if (number == SIGTSTP) {
			hide(terminal);
			rescue__suspend();
		} else if (number == SIGCONT) {
			/* After SIGSTOP, the shell has had the terminal, and may have it still. */
			hide(terminal);
		} else if (number == SIGWINCH) {
			follow_size(terminal);
		}
	}
}

static uint32_t read_key(void)
{
	wint_t key;
	int kind = get_wch(&key);

	for (size_t i = 0; kind == KEY_CODE_YES && i < ARRAY_SIZE(keys); i++)
		if (key == (wint_t)keys[i].code)
			return keys[i].press;
	if (kind != OK)
		return PRESS_NOTHING;
	if (key == '\f')
		clearok(curscr, true);
	if (key == '\r' || key == '\n')
		return PRESS_ENTER;
	if (key == '\b' || key == 0x7f)
		return PRESS_BACKSPACE;
	return key == '\033' ? PRESS_ESCAPE : key;
}

uint32_t terminal__wait(struct terminal *terminal, int timeout_ms)
{
	struct pollfd fds[] = { { terminal->wake[0], POLLIN },
				{ fileno(terminal->file), terminal->is_shown ? POLLIN : 0 } };
	/* ncurses may have read ahead. */
	uint32_t key = terminal->is_shown ? read_key() : PRESS_NOTHING;

	if (key != PRESS_NOTHING)
		return key;
	poll(fds, ARRAY_SIZE(fds), terminal->is_shown ? timeout_ms : BACKGROUND_POLL_MS);
	if (fds[1].revents & (POLLHUP | POLLERR | POLLNVAL))
		return PRESS_HANGUP;
	take_signals(terminal);
	return terminal->is_shown ? read_key() : PRESS_NOTHING;
}

void terminal__wake(const struct terminal *terminal)
{
	(void)!write(terminal->wake[1], "", 1);
}

bool terminal__begin(struct terminal *terminal, int *rows, int *columns)
{
	if (!terminal->is_shown) {
		if (!is_in_foreground(terminal))
			return false;
		rescue__arm(terminal->leave);
		terminal->is_shown = true;
		follow_size(terminal);
	}
	erase();
	getmaxyx(stdscr, *rows, *columns);
	return true;
}

/* Takes one character off the text, and gives what to draw for it. */
static wchar_t next_character(const struct terminal *terminal, const char **text)
{
	uint32_t code;
	size_t length = utf8_decode(*text, &code);
	char bytes[5] = "";

	memcpy(bytes, *text, length ?: 1);
	*text += length ?: 1;
	text_sanitize(bytes);
	utf8_decode(bytes, &code);
	return code < 0x80 || (terminal->is_utf8 && wcwidth(code) > 0) ? (wchar_t)code : L'?';
}

int terminal__put(struct terminal *terminal, int row, int column, int width, int style,
		  const char *text)
{
	int used = 0;

	width = width < COLS - column ? width : COLS - column;
	if (width <= 0 || move(row, column) == ERR)
		return 0;
	attr_set((style & STYLE_BOLD ? A_BOLD : 0) | (style & STYLE_REVERSE ? A_REVERSE : 0),
		 terminal->has_colours ? style % STYLE_BOLD : 0, NULL);
	while (*text && used < width) {
		wchar_t character = next_character(terminal, &text);
		bool is_cut = used + wcwidth(character) + (*text ? 1 : 0) > width;

		if (is_cut) {
			character = terminal->is_utf8 ? L'\u2026' : L'>';
			text = "";
		}
		addnwstr(&character, 1);
		used += wcwidth(character);
	}
	return used;
}

void terminal__show(struct terminal *terminal)
{
	refresh();
}
