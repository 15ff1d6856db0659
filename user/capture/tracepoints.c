#include "capture/tracepoints.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>

#include "base/log.h"
#include "base/near_words.h"

#define TYPE_PREFIX "btf_trace_"

DEFINE_AUTO(btf__free, struct btf)

static char *hint_for(const struct event_spec *event)
{
	AUTO(btf__free) struct btf *btf = btf__load_vmlinux_btf();
	AUTO(free) char *group = xstrndup(event->name, strcspn(event->name, ":") + 1);
	struct near_words near = { event->what };

	for (uint32_t id = 1; btf && id < btf__type_cnt(btf); id++) {
		const char *name = btf__name_by_offset(btf, btf__type_by_id(btf, id)->name_off);

		if (!strncmp(name, TYPE_PREFIX, strlen(TYPE_PREFIX)))
			near_words__offer(&near, name + strlen(TYPE_PREFIX));
	}
	return near_words__hint(&near, group);
}

int tracepoint__attach(const struct producer *producer, const struct event_spec *event,
		       uint32_t index)
{
	int fd = bpf_raw_tracepoint_open(event->what,
					 bpf_program__fd(producer__event_program(producer, index)));

	if (fd >= 0)
		return fd;
	if (fd != -ENOENT)
		return log_fail(fd, "cannot attach to %s: %s", event->name, strerror(-fd));
	AUTO(free) char *hint = hint_for(event);

	return log_fail(fd, "this kernel has no tracepoint %s%s", event->name, hint);
}
