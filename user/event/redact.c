#include "event/redact.h"

#include <regex.h>
#include <stdlib.h>

/* What of a target is safe: a description of a part of the machine, or else its first word. */
#define SAFE_START                                                                                    \
	"^(the whole machine|cgroup [^[:space:]]+|(pid|thread|CPU|user) [0-9,-]*[0-9]|[^[:space:]]*)" \
	"(, (pid|thread|CPU|user) [0-9,-]*[0-9])*"

struct redacted {
	struct source source;
	struct sink sink;
	struct source *inner;
	struct sink *next;
	struct source_info info;
	char *target;
};

static char *safe_start(const char *target)
{
	regmatch_t match;
	regex_t pattern;

	if (regcomp(&pattern, SAFE_START, REG_EXTENDED))
		out_of_memory();
	size_t length = regexec(&pattern, target, 1, &match, 0) ? 0 : match.rm_eo;

	regfree(&pattern);
	return xstrndup(target, length);
}

static int on_event(struct sink *sink, const struct event *event)
{
	struct redacted *self = container_of(sink, struct redacted, sink);

	return event->type == EVENT_CMDLINE ? 0 : self->next->event(self->next, event);
}

static int run(struct source *source, struct catalog *catalog, struct sink *sink)
{
	struct redacted *self = container_of(source, struct redacted, source);

	self->next = sink;
	return self->inner->run(self->inner, catalog, &self->sink);
}

static void release(struct source *source)
{
	struct redacted *self = container_of(source, struct redacted, source);

	source__free(self->inner);
	free(self->target);
	free(self);
}

struct source *redact_arguments(struct source *inner)
{
	struct redacted *self = xmalloc(sizeof(*self));

	*self = (struct redacted){ .source = { &self->info, inner->outcome, run, release },
				   .sink = { on_event },
				   .inner = inner,
				   .info = *inner->info,
				   .target = safe_start(inner->info->target ?: "") };
	self->info.target = self->target;
	return &self->source;
}
