#include "perfdata/sections.h"

#define MAX_TEXT 4096

/* A length, then that many bytes, padded with NULs. The first of a kind stays: others point to it.
 */
static void parse_text(struct cursor *c, char **text)
{
	uint32_t size = cursor__u32(c);
	const char *bytes = cursor__take(c, size);

	if (bytes && size && *bytes && !*text)
		*text = xstrndup(bytes, min_u64(size, MAX_TEXT));
}

static void parse_build_ids(struct perf_header *header, struct cursor *c)
{
	while (cursor__left(c)) {
		struct perf_record entry = { .type = cursor__u32(c) };

		entry.misc = cursor__u16(c);
		entry.size = cursor__u16(c) - PERF_RECORD_HEADER_SIZE;
		entry.body = cursor__take(c, entry.size);
		if (!entry.body || !build_ids__add(&header->build_ids, &entry))
			c->overrun = true;
	}
}

static void parse_hostname(struct perf_header *header, struct cursor *c)
{
	parse_text(c, &header->hostname);
}

static void parse_release(struct perf_header *header, struct cursor *c)
{
	parse_text(c, &header->release);
}

static void parse_version(struct perf_header *header, struct cursor *c)
{
	AUTO(free) char *version = NULL;

	parse_text(c, &version);
	header->is_exported = version && !strncmp(version, EXPORTED_VERSION_PREFIX,
						  strlen(EXPORTED_VERSION_PREFIX));
}

static void parse_arch(struct perf_header *header, struct cursor *c)
{
	parse_text(c, &header->arch);
}

static void parse_cpus(struct perf_header *header, struct cursor *c)
{
	cursor__u32(c); /* configured */
	header->cpu_count = cursor__u32(c);
}

static void parse_cmdline(struct perf_header *header, struct cursor *c)
{
	char line[MAX_TEXT] = "";
	size_t length = 0;

	for (uint32_t count = cursor__u32(c); count-- && !c->overrun && length < sizeof(line);) {
		AUTO(free) char *word = NULL;

		parse_text(c, &word);
		length += snprintf(line + length, sizeof(line) - length, "%s%s", length ? " " : "",
				   word ?: "");
	}
	header->cmdline = header->cmdline ?: xstrdup(line);
}

static void parse_event_names(struct perf_header *header, struct cursor *c)
{
	struct attrs *attrs = &header->attrs;
	uint32_t count = cursor__u32(c), attr_size = cursor__u32(c);

	for (uint32_t i = 0; i < count && !c->overrun; i++) {
		cursor__take(c, attr_size);
		uint64_t id_count = cursor__u32(c), length = cursor__u32(c);
		const char *name = cursor__take(c, length);
		struct cursor ids = cursor__slice(c, 8 * id_count);
		struct attr *attr = id_count ? attrs__by_id(attrs, cursor__u64(&ids)) : NULL;

		if (!attr && count == attrs->all.count)
			attr = &attrs->all.items[i];
		attr__set_name(attr, name, length);
	}
}

static void parse_folder(struct perf_header *header, struct cursor *c)
{
	header->has_siblings = cursor__u64(c);
}

static void parse_clock(struct perf_header *header, struct cursor *c)
{
	cursor__u64(c); /* the section's version, and the clock's id */
	header->realtime_ns = cursor__u64(c);
	header->clock_ns = cursor__u64(c);
}

static void (*const parsers[])(struct perf_header *header, struct cursor *c) = {
	[FEATURE_BUILD_ID] = parse_build_ids, [FEATURE_HOSTNAME] = parse_hostname,
	[FEATURE_OSRELEASE] = parse_release,  [FEATURE_VERSION] = parse_version,
	[FEATURE_ARCH] = parse_arch,	      [FEATURE_NRCPUS] = parse_cpus,
	[FEATURE_CMDLINE] = parse_cmdline,    [FEATURE_EVENT_DESC] = parse_event_names,
	[FEATURE_DIR_FORMAT] = parse_folder,  [FEATURE_CLOCK_DATA] = parse_clock,
};

bool feature__is_used(uint64_t feature)
{
	return feature < ARRAY_SIZE(parsers) && parsers[feature];
}

bool feature__parse(struct perf_header *header, enum perf_feature feature, struct cursor section)
{
	if (section.size)
		parsers[feature](header, &section);
	return !section.overrun;
}
