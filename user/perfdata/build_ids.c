#include "perfdata/build_ids.h"

#define ID_FIELD_SIZE 24
#define MAX_ENTRIES (1U << 20)

struct listed_id {
	struct build_id id;
	bool listed;
};

char *module_name(const char *path)
{
	static const char *const endings[] = { ".ko", ".ko.gz", ".ko.xz", ".ko.zst", ".ko.debug" };
	const char *base = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
	size_t length = strlen(base);
	char *name = NULL;

	if (path[0] == '[' && strncmp(path, "[kernel.", 8) && strncmp(path, "[guest.kernel", 13))
		name = xstrdup(path);
	for (size_t i = 0; !name && i < ARRAY_SIZE(endings); i++) {
		size_t ending = strlen(endings[i]);

		if (length > ending && !strcmp(base + length - ending, endings[i]))
			name = xasprintf("[%.*s]", (int)(length - ending), base);
	}
	for (char *at = name; at && (at = strchr(at, '-'));)
		*at = '_';
	return name;
}

static struct listed_id *entry_for(struct build_ids *ids, const char *key)
{
	uint32_t index = strings__add(&ids->keys, key, strlen(key));

	vec_extend(&ids->entries, (size_t)index + 1);
	return &ids->entries.items[index];
}

/* The keys of files start with `f`, so none of these is one. */
static struct listed_id *kernel_entry(struct build_ids *ids, const char *module, bool guest,
				      int32_t guest_pid)
{
	AUTO(free)
	char *key = xasprintf("%c%d %s", guest ? 'g' : 'h', guest ? guest_pid : 0, module ?: "");

	return entry_for(ids, key);
}

static struct listed_id *file_entry(struct build_ids *ids, const char *path)
{
	AUTO(free) char *key = xasprintf("f%s", path);

	return entry_for(ids, key);
}

/* Before perf 5.11 no size was stored, and shorter ids were padded with zeros. */
static struct build_id parse_id(const uint8_t *field, bool has_size)
{
	static const uint8_t zeros[4];
	struct build_id id = { .size = PERF_BUILD_ID_SIZE };

	if (has_size)
		id.size = min_u64(field[PERF_BUILD_ID_SIZE], PERF_BUILD_ID_SIZE);
	while (!has_size && id.size && !memcmp(field + id.size - 4, zeros, 4))
		id.size -= 4;
	memcpy(id.bytes, field, id.size);
	return id;
}

static void list(struct listed_id *entry, struct build_id id)
{
	if (entry->listed && memcmp(&entry->id, &id, sizeof(id)))
		id = (struct build_id){ 0 };
	*entry = (struct listed_id){ id, true };
}

bool build_ids__add(struct build_ids *ids, const struct perf_record *record)
{
	struct cursor c = perf_record__cursor(record);
	unsigned int mode = perf_record__mode(record);
	/* Where the old layout, without a pid, starts its path, the new has a size or padding. */
	bool has_pid = record->size <= ID_FIELD_SIZE || record->body[ID_FIELD_SIZE] <= BUILD_ID_MAX;
	int32_t pid = has_pid ? cursor__u32(&c) : 0;
	const uint8_t *field = cursor__take(&c, ID_FIELD_SIZE);
	const char *path = cursor__string(&c);

	if (c.overrun || !field || ids->entries.count >= MAX_ENTRIES)
		return false;
	struct build_id id = parse_id(field, record->misc & MISC_BUILD_ID_SIZE);
	AUTO(free) char *module = module_name(path);

	if (!id.size)
		return true;
	if (perf_mode__is_kernel(mode))
		list(kernel_entry(ids, module, perf_mode__is_guest(mode), pid), id);
	else if (!perf_mode__is_guest(mode))
		list(file_entry(ids, path), id);
	/* Some versions list modules as if they were user programs. */
	if (module && !perf_mode__is_kernel(mode))
		list(kernel_entry(ids, module, perf_mode__is_guest(mode), pid), id);
	return true;
}

struct build_id build_ids__of_file(struct build_ids *ids, const char *path)
{
	return file_entry(ids, path)->id;
}

struct build_id build_ids__of_kernel(struct build_ids *ids, const char *module, bool guest,
				     int32_t guest_pid)
{
	struct listed_id own = *kernel_entry(ids, module, guest, guest_pid);

	/* The old layout cannot say which guest an entry is for. */
	return own.listed ? own.id : kernel_entry(ids, module, guest, 0)->id;
}

void build_ids__release(struct build_ids *ids)
{
	strings__clear(&ids->keys);
	vec_free(&ids->entries);
}
