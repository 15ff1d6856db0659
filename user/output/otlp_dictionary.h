/* The tables that all profiles of an OTLP request share. It is a whole message at all times. */
#pragma once

#include "output/code_tables.h"

/* The fields after `message` are private. */
struct otlp_dictionary {
	struct code_tables tables;
	struct bytes message;
	struct intern attributes;
	struct strings values;
	struct u64map stacks; /* by the profile's */
};

void otlp_dictionary__init(struct otlp_dictionary *dictionary, const struct catalog *catalog,
			   const struct profile *profile);
void otlp_dictionary__release(struct otlp_dictionary *dictionary);

uint32_t otlp_dictionary__stack(struct otlp_dictionary *dictionary, uint32_t stack);
/* Each appends an attribute's index to `indices` as a varint, unless the value is "" or below 1. */
void otlp_dictionary__put_text(struct otlp_dictionary *dictionary, struct bytes *indices,
			       const char *key, const char *text);
void otlp_dictionary__put_list_of_one(struct otlp_dictionary *dictionary, struct bytes *indices,
				      const char *key, const char *text);
void otlp_dictionary__put_id(struct otlp_dictionary *dictionary, struct bytes *indices,
			     const char *key, int32_t id);
