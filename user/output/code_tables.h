/*
 * The tables of strings, mappings, functions and locations that pprof and OTLP have in common. Each
 * entry is handed to the format once, when a stack first needs it. Ids count from 1, and string 0
 * is "".
 */
#pragma once

#include "base/bytes.h"
#include "base/u64map.h"
#include "profile/profile.h"

struct code_segment {
	uint64_t elf_vaddr, file_off, size;
};

struct code_mapping {
	uint32_t id;
	uint32_t file; /* a string */
	struct code_segment segment;
	const char *build_id; /* "" if there is none */
};

struct code_function {
	uint32_t name, system_name, file; /* strings */
	uint32_t start_line;
};

struct code_line {
	uint32_t function;
	struct named_frame frame;
};

/* A frame and the calls inlined in it. */
struct code_location {
	uint32_t id, mapping;
	uint64_t address;
	VEC(struct code_line) lines; /* the innermost first; never empty */
};

struct code_tables;

struct code_format {
	void (*string)(struct code_tables *tables, const char *text);
	void (*mapping)(struct code_tables *tables, const struct code_mapping *mapping);
	void (*function)(struct code_tables *tables, uint32_t id,
			 const struct code_function *function);
	void (*location)(struct code_tables *tables, const struct code_location *location);
};

/* Embed this in a format. The fields after `profile` are private. */
struct code_tables {
	const struct code_format *format;
	const struct catalog *catalog;
	const struct profile *profile; /* with functions, lines and addresses */
	struct strings strings;
	struct intern functions, links;
	struct u64map mapping_by_dso, location_by_link;
	VEC(uint64_t) bases; /* for each mapping, the address of file offset 0 */
	struct code_location location; /* the one at hand */
};

/* Hands over string 0. The catalog must not be reset before the tables are released. */
void code_tables__init(struct code_tables *tables, const struct code_format *format,
		       const struct catalog *catalog, const struct profile *profile);
void code_tables__release(struct code_tables *tables);

/* The text is made safe to show. */
uint32_t code_tables__string(struct code_tables *tables, const char *text);
/* 0 for no object. The first call says where its `code` lies, or leaves that open with NULL. */
uint32_t code_tables__mapping(struct code_tables *tables, uint32_t dso,
			      const struct code_segment *code);
/* Appends the ids of the locations of a profile's stack as varints, the innermost first. */
void code_tables__put_stack(struct code_tables *tables, uint32_t stack, struct bytes *out);
