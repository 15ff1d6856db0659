/* perf's spellings of events. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "capture/counters.h"
#include "capture/tracepoint_categories.h"

static const struct {
	const char *name;
	int32_t number;
} syscalls[] = {
#include "syscall_names.h"
};

#define COPY(to, from, length) snprintf(to, sizeof(to), "%.*s", (int)(length), from)

static const char *after(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) ? NULL : text + strlen(start);
}

/* Takes the last part off a probe's path. */
static bool split_off(char *path, char *part, size_t size)
{
	char *colon = strrchr(path, ':');

	if (!colon || colon == path || !colon[1] || strlen(colon) > size)
		return false;
	snprintf(part, size, "%s", colon + 1);
	*colon = 0;
	return true;
}

static char *check_probed_path(const char *path)
{
	if (strchr(path, '/') || !access(path, F_OK))
		return NULL;
	return xasprintf(
		"a probe needs the path of `%s`; /proc/PID/maps has those of a running program and its libraries",
		path);
}

static char *parse_probe(struct event_spec *event, const char *rest, enum event_kind kind)
{
	event->kind = kind;
	COPY(event->path, rest, strlen(rest));
	if (split_off(event->path, event->what, sizeof(event->what)) &&
	    (kind == EVENT_IS_UPROBE ||
	     split_off(event->path, event->provider, sizeof(event->provider))))
		return check_probed_path(event->path);
	return xasprintf("`%s` is not uprobe:PATH:FUNCTION or usdt:PATH:PROVIDER:NAME",
			 event->name);
}

static char *parse_syscall(struct event_spec *event, const char *rest)
{
	const char *name = after(rest, "sys_enter_") ?: after(rest, "sys_exit_") ?: rest;
	AUTO(free)
	char *prefix = xasprintf("syscalls:sys_%s_", after(rest, "sys_exit_") ? "exit" : "enter");
	struct near_words near = { name };

	for (size_t i = 0; i < ARRAY_SIZE(syscalls); i++) {
		if (name != rest && !strcmp(name, syscalls[i].name)) {
			event->syscall = syscalls[i].number;
			COPY(event->what, rest, name - rest - 1);
			return NULL;
		}
		near_words__offer(&near, syscalls[i].name);
	}
	AUTO(free) char *hint = near_words__hint(&near, prefix);

	return xasprintf("unknown event `%s`%s", event->name, hint);
}

static char *parse_counter(struct event_spec *event, const char *modifiers)
{
	struct near_words near = { event->what };
	AUTO(free) char *names = counter__names(&near);
	AUTO(free) char *hint = near_words__hint(&near, "");

	event->skips_user = strchr(modifiers, 'k') && !strchr(modifiers, 'u');
	event->skips_kernel = strchr(modifiers, 'u') && !strchr(modifiers, 'k');
	if (counter__exists(event->what))
		return NULL;
	AUTO(free) char *category = tracepoint__other_category(event->what, "");

	if (category && !*hint)
		return xasprintf("unknown event `%s`; did you mean %s:%s?", event->name, category,
				 event->what);
	return xasprintf("unknown event `%s`%s%s -e takes a tracepoint, a probe, or one of %s",
			 event->name, hint, *hint ? "" : ";", names);
}

static char *check_tracepoint(const struct event_spec *event)
{
	AUTO(free) char *given = xstrndup(event->name, strcspn(event->name, ":"));
	AUTO(free) char *category = tracepoint__other_category(event->what, given);

	if (!category)
		return NULL;
	return xasprintf("unknown event `%s`; did you mean %s:%s?", event->name, category,
			 event->what);
}

char *event_spec__parse(struct event_spec *event, const char *word)
{
	const char *colon = strchrnul(word, ':'), *rest = colon + !!*colon;

	*event = (struct event_spec){ .syscall = -1 };
	if (strlen(word) >= sizeof(event->name))
		return xasprintf("an event's name has at most %zu bytes", sizeof(event->name) - 1);
	COPY(event->name, word, strlen(word));
	if (after(word, "uprobe:") || after(word, "usdt:"))
		return parse_probe(event, rest,
				   after(word, "usdt:") ? EVENT_IS_USDT : EVENT_IS_UPROBE);
	/* Counters are as precise as they can be, with or without perf's `p`. */
	if (!rest[strspn(rest, "ukpP")]) {
		COPY(event->what, word, colon - word);
		return parse_counter(event, rest);
	}
	event->kind = EVENT_IS_TRACEPOINT;
	COPY(event->what, rest, strlen(rest));
	if (strpbrk(word, "*?"))
		return xasprintf(
			"-e takes no pattern such as `%s`; list up to %d tracepoints by name", word,
			MAX_EVENTS);
	return after(word, "syscalls:") ? parse_syscall(event, rest) : check_tracepoint(event);
}
