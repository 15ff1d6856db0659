#include "perfdata/header.h"

#include <errno.h>
#include <inttypes.h>

#include "base/log.h"
#include "perfdata/sections.h"

#define SECTION_SIZE 16
#define MAX_SECTION (128 * MIB)
#define MAX_ATTR_SIZE 4096
#define HEADER_WITHOUT_FEATURES 72

struct section {
	uint64_t offset, size;
};

struct file_header {
	char magic[8];
	uint64_t size, attr_size;
	struct section attrs, data, event_types;
	uint64_t features[PERF_FEATURE_BITS / 64];
};

/* A cursor over a section, overrun unless all of it is there. `window` holds the bytes. */
static struct cursor load(const struct feed *file, struct section section, struct feed *window)
{
	uint64_t size = file->limit - file->offset;

	feed__release(window);
	if (section.offset > size || section.size > min_u64(size - section.offset, MAX_SECTION))
		return (struct cursor){ .overrun = true };
	*window = (struct feed){ .fd = file->fd, .seekable = true };
	window->offset = file->offset + section.offset;
	window->limit = window->offset + section.size;
	if (!feed__want(window, section.size))
		return (struct cursor){ .overrun = true };
	return cursor__over(window->buffer.items, section.size);
}

static void feed__release_auto(struct feed *feed)
{
	feed__release(feed);
}

static struct section parse_section(struct cursor *c)
{
	uint64_t offset = cursor__u64(c);

	return (struct section){ offset, cursor__u64(c) };
}

static bool read_attrs(struct attrs *attrs, const struct feed *file, const struct file_header *head)
{
	AUTO(feed__release) struct feed table = { 0 }, ids = { 0 };
	struct cursor c = load(file, head->attrs, &table);
	uint64_t id_count = 0;

	if (head->attr_size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE || head->attr_size > MAX_ATTR_SIZE)
		return false;
	while (cursor__left(&c) >= head->attr_size) {
		struct cursor attr = cursor__slice(&c, head->attr_size - SECTION_SIZE);
		struct section list = parse_section(&c);

		id_count += list.size / 8;
		if (id_count > MAX_ATTR_IDS || !attrs__add(attrs, attr, load(file, list, &ids)))
			return false;
	}
	return attrs->all.count;
}

/* A table of sections follows the data, with an entry for each bit that is set. */
static void read_features(struct perf_header *header, const struct feed *file,
			  const struct file_header *head, struct damage *damage)
{
	AUTO(feed__release) struct feed window = { 0 };
	struct section entry = { head->data.offset + head->data.size, SECTION_SIZE };

	for (unsigned int bit = 0; bit < PERF_FEATURE_BITS; bit++) {
		if (!(head->features[bit / 64] >> bit % 64 & 1))
			continue;
		struct cursor c = load(file, entry, &window);
		struct section section = parse_section(&c);
		uint64_t size = file->limit - file->offset;

		if (c.overrun || section.offset > size || section.size > size - section.offset) {
			damage__report(
				damage, size,
				"the file ends before all of its header sections, such as build-ids");
			header->unfinished = true;
			return;
		}
		if (feature__is_used(bit) &&
		    !feature__parse(header, bit, load(file, section, &window)))
			damage__report(damage, section.offset, "header section %u is damaged", bit);
		entry.offset += SECTION_SIZE;
	}
}

static int bad_header(const struct damage *damage, uint64_t file_off, const char *what)
{
	return log_fail(
		-EINVAL,
		"%s: at byte %" PRIu64
		", %s is cut or damaged, and no sample can be read without it; copy the file again",
		damage->name, file_off, what);
}

int perf_header__read(struct perf_header *header, struct feed *feed, struct damage *damage)
{
	uint64_t size = feed->limit - feed->offset;
	struct file_header head = { 0 };

	feed__want(feed, sizeof(head));
	memcpy(&head, feed__bytes(feed), min_u64(sizeof(head), feed__size(feed)));
	if (head.size < HEADER_WITHOUT_FEATURES || head.size > size)
		return bad_header(damage, min_u64(size, head.size), "the header");
	if (head.size < sizeof(head))
		memset(head.features, 0, sizeof(head.features));
	if (!read_attrs(&header->attrs, feed, &head))
		return bad_header(damage, head.attrs.offset, "the list of events");
	if (head.data.offset < head.size)
		return bad_header(damage, offsetof(struct file_header, data), "the header");
	head.data.offset = min_u64(head.data.offset, size);
	header->unfinished = !head.data.size || head.data.size > size - head.data.offset;
	if (!header->unfinished) {
		read_features(header, feed, &head, damage);
		feed->limit = feed->offset + head.data.offset + head.data.size;
	} else if (head.data.size) {
		damage__report(damage, size, "the file is cut short, and its build-ids are lost");
	} else {
		damage__report(
			damage, size,
			"the recording ends unfinished, without build-ids: perf was killed, or is still running");
	}
	/* The window may reach past the data. */
	feed->at = feed->buffer.count = 0;
	feed->offset += head.data.offset;
	return 0;
}

static bool take_attr(struct attrs *attrs, struct cursor c)
{
	struct cursor size_field = c;

	cursor__u32(&size_field);
	struct cursor attr = cursor__slice(&c, cursor__u32(&size_field) ?: PERF_ATTR_SIZE_VER0);

	return attr.size >= PERF_ATTR_SIZE_VER0 &&
	       attrs__add(attrs, attr, cursor__slice(&c, cursor__left(&c)));
}

/* How old versions name tracepoints. They list other events too, under numbers that collide. */
static void take_event_type(struct attrs *attrs, struct cursor c)
{
	uint64_t config = cursor__u64(&c);
	size_t length = cursor__left(&c);
	const char *name = cursor__take(&c, length);

	vec_for_each(attr, &attrs->all) {
		if (attr->perf.type == PERF_TYPE_TRACEPOINT && attr->perf.config == config)
			attr__set_name(attr, name, length);
	}
}

static void take_update(struct attrs *attrs, struct cursor c)
{
	const uint64_t update_of_name = 2;
	uint64_t kind = cursor__u64(&c);
	struct attr *attr = attrs__by_id(attrs, cursor__u64(&c));
	size_t length = cursor__left(&c);

	if (kind == update_of_name)
		attr__set_name(attr, cursor__take(&c, length), length);
}

void perf_header__take(struct perf_header *header, const struct perf_record *record,
		       struct damage *damage)
{
	struct cursor c = perf_record__cursor(record);
	bool ok = true;

	if (record->type == RECORD_ATTR) {
		ok = take_attr(&header->attrs, c);
	} else if (record->type == RECORD_BUILD_ID) {
		ok = build_ids__add(&header->build_ids, record);
	} else if (record->type == RECORD_EVENT_TYPE) {
		take_event_type(&header->attrs, c);
	} else if (record->type == RECORD_EVENT_UPDATE) {
		take_update(&header->attrs, c);
	} else if (record->type == RECORD_FEATURE) {
		uint64_t feature = cursor__u64(&c);

		ok = !feature__is_used(feature) ||
		     feature__parse(header, feature, cursor__slice(&c, cursor__left(&c)));
	}
	if (!ok)
		damage__report(damage, record->file_off, "a record of the header is damaged");
}

void perf_header__release(struct perf_header *header)
{
	attrs__release(&header->attrs);
	build_ids__release(&header->build_ids);
	free(header->hostname);
	free(header->release);
	free(header->arch);
	free(header->cmdline);
}
