/*
 * Stacks merged from the root by how their frames are shown. Stacks that differ only in offsets
 * look alike, so this is what a folded file or a flame graph is drawn from.
 */
#pragma once

#include "base/intern.h"
#include "base/u64map.h"
#include "profile/names.h"

/* html/looks.js knows these numbers. */
enum look {
	LOOK_USER,
	LOOK_KERNEL,
	LOOK_JIT,
	LOOK_THREAD, /* not a frame: the thread's name, at the root */
	LOOK_TRUNCATED, /* not a frame: stands for the callers that are missing */
	LOOK_KIND_MASK = 7,
	LOOK_INLINED = 8,
	LOOK_UNNAMED = 16,
};

/* What tells frames apart. What does not is 0 in every tag. */
enum tree_grain {
	GRAIN_WORD, /* the text alone, spelled as in a folded file */
	GRAIN_FUNCTION, /* the text, the object and the look */
	GRAIN_LINE, /* and the source line */
};

/* How a frame is shown. */
struct tag {
	uint32_t text; /* for call_tree__text */
	uint32_t object, file; /* strings of the catalog */
	uint32_t line;
	uint32_t look;
	uint32_t symbol; /* private: keeps functions apart until their texts can */
};

/* Node 0 is the root, and is nobody's child or sibling. A node comes after its parent. */
struct call_node {
	uint32_t parent, tag, depth;
	uint32_t first_child, next_sibling; /* in order of text, after call_tree__link */
	uint64_t self; /* the caller's to add to */
	uint64_t total; /* after call_tree__link */
};

/* The fields after `nodes` are private. */
struct call_tree {
	VEC(struct call_node) nodes;
	const struct catalog *catalog;
	struct names *names;
	enum tree_grain grain;
	struct strings texts;
	bool is_told_apart;
	struct intern tags, edges;
	VEC(uint32_t) final_texts; /* by tag: a text plus one, or 0 if its own holds */
	struct u64map user_ends, kernel_ends; /* where a stack leads from a node */
	VEC(uint32_t) tag_by_frame; /* user and kernel in turn; an id plus one */
	VEC(uint32_t) path;
};

/* The catalog may grow, but must not be reset. */
void call_tree__init(struct call_tree *tree, const struct catalog *catalog, enum tree_grain grain);
void call_tree__release(struct call_tree *tree);

/* The node at which a sample ends. Without a `comm`, it has no thread at its root. */
uint32_t call_tree__add(struct call_tree *tree, const char *comm, bool truncated,
			uint32_t user_stack, uint32_t kernel_stack);
/* Once, as soon as the catalog is complete: gives functions of one name texts of their own. */
void call_tree__tell_apart(struct call_tree *tree);
/* Once, after that and after the last sample. */
void call_tree__link(struct call_tree *tree);
/* Depth first: the node after this one and its descendants, or after it alone. 0 at the end. */
uint32_t call_tree__skip(const struct call_tree *tree, uint32_t node);
uint32_t call_tree__next(const struct call_tree *tree, uint32_t node);

size_t call_tree__tag_count(const struct call_tree *tree);
struct tag call_tree__tag(const struct call_tree *tree, uint32_t id);
/* Safe to show only with GRAIN_WORD. */
const char *call_tree__text(const struct call_tree *tree, uint32_t tag);
