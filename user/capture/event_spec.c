/* perf's spellings of events. */
#include <stdlib.h>
#include <string.h>

#include "capture/counters.h"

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

static char *parse_probe(struct event_spec *event, const char *rest, enum event_kind kind)
{
	event->kind = kind;
	COPY(event->path, rest, strlen(rest));
	if (split_off(event->path, event->what, sizeof(event->what)) &&
	    (kind == EVENT_IS_UPROBE ||
	     split_off(event->path, event->provider, sizeof(event->provider))))
		return NULL;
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
	return xasprintf("unknown event `%s`%s%s -e takes a tracepoint, a probe, or one of %s",
			 event->name, hint, *hint ? "" : ";", names);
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
	return after(word, "syscalls:") ? parse_syscall(event, rest) : NULL;
}
