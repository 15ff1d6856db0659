/*
 * Paths of numbers from one root, each under a small id. Id 0 is the empty path, and a path's id is
 * greater than its parent's. A path that shares nothing with the others takes 4 bytes a step.
 */
#pragma once

#include "base/u64map.h"
#include "base/vec.h"

/* A path is its last item and the path before that. */
struct path_step {
	uint32_t parent;
	uint32_t item; /* below PATH_BRANCH */
};

/* In `links`, beside an index into `branches`. */
#define PATH_BRANCH (1U << 31)

/*
 * Most paths extend the one made just before them. Such a path is stored as its item alone, and is
 * found without the hash table. The others are branches.
 */
struct paths {
	VEC(uint32_t) links; /* by id */
	VEC(struct path_step) branches;
	struct u64map branch_ids;
};

void paths__init(struct paths *paths);
void paths__release(struct paths *paths);
/* Initialises `copy` with the same ids. Nothing may be added to it. */
void paths__copy(struct paths *copy, const struct paths *paths);
size_t paths__memory(const struct paths *paths);
/* The path's id. It was new if the id equals the count before the call. */
uint32_t paths__add(struct paths *paths, uint32_t parent, uint32_t item);

/* The id of a path that is there already, or 0. */
uint32_t paths__find(const struct paths *paths, uint32_t parent, uint32_t item);

static inline size_t paths__count(const struct paths *paths)
{
	return paths->links.count;
}

static inline struct path_step paths__step(const struct paths *paths, uint32_t id)
{
	uint32_t link = paths->links.items[id];

	return link & PATH_BRANCH ? paths->branches.items[link & ~PATH_BRANCH]
				  : (struct path_step){ id - 1, link };
}

/* One path, spelled out. Zeroed is the empty path. */
struct path_cursor {
	VEC(uint32_t) ids; /* of its beginnings, from the shortest to itself */
	VEC(uint32_t) pending;
};

/* Gives how many steps the two paths share. Those cost nothing. */
size_t path_cursor__move(struct path_cursor *cursor, const struct paths *paths, uint32_t id);
void path_cursor__release(struct path_cursor *cursor);
