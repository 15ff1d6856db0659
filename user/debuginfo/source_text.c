#include "debuginfo/source_text.h"

#include <ctype.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "base/vec.h"
#include "system/invoker.h"
#include "system/io.h"

#define TAB_WIDTH 8

struct source_text {
	char *bytes;
	VEC(uint32_t) starts; /* of the lines */
	uint64_t modified_ns;
};

static int open_below(const char *folder, const char *path, bool any_tail)
{
	AUTO(close) int root = folder ? open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
	int fd = -1;

	for (; root >= 0 && fd < 0 && path; path = any_tail ? strchr(path, '/') : NULL) {
		path += *path == '/';
		fd = open_regular(root, path);
	}
	return fd;
}

/* A relative path counts from a folder that the compiler was told to forget, not from ours. */
static int find_source(const struct source_search *search, const char *path)
{
	int fd = open_below(search->source_dir, path, true);

	if (fd < 0 && *path == '/')
		fd = open_below(search->symfs, path, false);
	return fd < 0 && *path == '/' ? open_regular(AT_FDCWD, path) : fd;
}

/* Root may open anything, so it is held to the files that are meant for everyone. */
static int open_as_invoker(const struct source_search *search, const char *path,
			   struct stat *status)
{
	AUTO(invoker__free) struct invoker *invoker = invoker__new();
	AUTO(invoker__leave) struct saved_rights rights = invoker__enter(invoker);
	AUTO(close) int fd = rights.refused ? -1 : find_source(search, path);

	if (fd < 0 || fstat(fd, status) || (!geteuid() && !(status->st_mode & S_IROTH)))
		return -1;
	return move_fd(&fd);
}

static void find_starts(struct source_text *text)
{
	const char *at = text->bytes + bom_length(text->bytes, strlen(text->bytes));

	while (*at) {
		vec_push(&text->starts, at - text->bytes);
		at += strcspn(at, "\r\n");
		at += *at == '\r';
		at += *at == '\n';
	}
}

struct source_text *source_text__open(const struct source_search *search, const char *path)
{
	AUTO(source_text__free) struct source_text *text = xcalloc(1, sizeof(*text));
	struct stat status;
	AUTO(close) int fd = open_as_invoker(search, path, &status);

	if (fd < 0 || (uint64_t)status.st_size > SOURCE_MAX_FILE)
		return NULL;
	text->bytes = xcalloc(status.st_size + 1, 1);
	if (pread(fd, text->bytes, status.st_size, 0) != status.st_size ||
	    memchr(text->bytes, 0, status.st_size))
		return NULL;
	text->modified_ns = (uint64_t)status.st_mtim.tv_sec * NS_PER_SEC + status.st_mtim.tv_nsec;
	find_starts(text);
	return MOVE(text);
}

void source_text__free(struct source_text *text)
{
	if (!text)
		return;
	free(text->bytes);
	vec_free(&text->starts);
	free(text);
}

uint64_t source_text__modified_ns(const struct source_text *text)
{
	return text->modified_ns;
}

char *source_text__line(const struct source_text *text, uint32_t line)
{
	if (!line || line > text->starts.count)
		return NULL;
	const char *start = text->bytes + text->starts.items[line - 1];

	start += strspn(start, " \t\f");
	size_t length = min_u64(strcspn(start, "\r\n"), SOURCE_MAX_LINE);

	while (length && isspace((unsigned char)start[length - 1]))
		length--;
	char *copy = xstrndup(start, length);

	for (char *tab = copy; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	return copy;
}

char *source_text__indented_line(const struct source_text *text, uint32_t line)
{
	char spelled[SOURCE_MAX_LINE + TAB_WIDTH];
	size_t length = 0;

	if (!line || line > text->starts.count)
		return NULL;
	for (const char *at = text->bytes + text->starts.items[line - 1];
	     !strchr("\r\n", *at) && length < SOURCE_MAX_LINE; at++) {
		do
			spelled[length++] = isspace((unsigned char)*at) ? ' ' : *at;
		while (*at == '\t' && length % TAB_WIDTH);
	}
	while (length && spelled[length - 1] == ' ')
		length--;
	spelled[length] = 0;
	return xstrdup(spelled);
}

uint32_t source_text__line_count(const struct source_text *text)
{
	return text->starts.count;
}

size_t source_text__memory(const struct source_text *text)
{
	return strlen(text->bytes) + text->starts.capacity * sizeof(*text->starts.items);
}
