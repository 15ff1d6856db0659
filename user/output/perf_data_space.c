#include "output/perf_data_space.h"

#define ANONYMOUS_PAGE (4 * KIB)

struct placement {
	struct perf_mapping mapping;
	size_t earlier; /* of the same object, as in `latest` */
};

struct mapping_search {
	const struct space *taken;
	const char *path;
	uint64_t file_off;
	struct perf_mapping found;
};

static bool holds(const struct perf_mapping *mapping, uint64_t offset)
{
	return mapping->origin + offset - mapping->start < mapping->end - mapping->start;
}

static void consider(const struct mapping *real, void *context)
{
	struct mapping_search *search = context;
	struct perf_mapping mapping = { real->start, real->end, real->start - real->offset };

	if (!search->found.end && holds(&mapping, search->file_off) &&
	    real->start >= PERF_REAL_START && real->end <= PERF_REAL_END &&
	    !strcmp(real->file->path, search->path) &&
	    !space__overlap(search->taken, real->start, real->end))
		search->found = mapping;
}

static void take(struct perf_space *space, const struct perf_mapping *mapping, const char *path)
{
	space__map(&space->taken,
		   &(struct mmap_event){ mapping->start, mapping->end, .path = path });
}

/* It keeps its address, by which perf looks it up in /tmp/perf-PID.map. */
static bool place_anonymous(struct perf_space *space, uint64_t address,
			    struct perf_mapping *mapping, bool *is_new)
{
	uint64_t page = address & ~(ANONYMOUS_PAGE - 1);
	const struct mapping *taken = space__overlap(&space->taken, page, page + ANONYMOUS_PAGE);

	if (address < PERF_REAL_START || address >= PERF_REAL_END)
		return false;
	*mapping = (struct perf_mapping){ page, page + ANONYMOUS_PAGE };
	if (taken)
		return !strcmp(taken->file->path, PERF_ANONYMOUS);
	take(space, mapping, PERF_ANONYMOUS);
	return *is_new = true;
}

bool perf_space__place(struct perf_space *space, const struct catalog *catalog,
		       const struct frame *frame, const struct object_range *invented,
		       const struct space *real, struct perf_mapping *mapping, bool *is_new)
{
	size_t latest = u64map__get(&space->latest, frame->dso);

	*is_new = false;
	if (invented->is_anonymous)
		return place_anonymous(space, frame->offset, mapping, is_new);
	for (size_t at = latest; at; at = space->placements.items[at - 1].earlier) {
		*mapping = space->placements.items[at - 1].mapping;
		if (holds(mapping, frame->offset))
			return true;
	}
	struct mapping_search search = {
		&space->taken, catalog__string(catalog, catalog__dso(catalog, frame->dso).path),
		frame->offset
	};

	*mapping = (struct perf_mapping){ invented->start, invented->end, invented->origin };
	if (!holds(mapping, frame->offset))
		return false;
	if (real && frame->dso)
		space__for_each(real, consider, &search);
	if (search.found.end) {
		*mapping = search.found;
		take(space, mapping, "");
	}
	vec_push(&space->placements, (struct placement){ *mapping, latest });
	u64map__set(&space->latest, frame->dso, space->placements.count);
	return *is_new = true;
}

void perf_space__clear(struct perf_space *space)
{
	space__clear(&space->taken);
	vec_free(&space->placements);
	u64map__clear(&space->latest);
}
