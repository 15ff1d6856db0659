/* Comparing and spelling build-ids, and the content digests that stand in for missing ones. */
#pragma once

#include "event/catalog.h"

/* A digest fills the field: this tag, then 24 bytes of hash. Both are stored in recordings. */
#define DIGEST_TAG "\0digest1"
#define DIGEST_TAG_SIZE 8

/* True for what digest_file made. Do not show or export such a value as a build-id. */
bool build_id__is_digest(const struct build_id *id);
/* Allows for perf, which cuts a long id at 20 bytes and used to pad a short one to 20. */
bool build_id__matches(const struct build_id *recorded, const struct build_id *actual);
/* Whether they could match, if either has been cut or padded. For names of files. */
bool build_id__same_key(const struct build_id *a, const struct build_id *b);
/* Without the zeros that perf may have added to an id of 8 or 16 bytes. */
struct build_id build_id__unpadded(const struct build_id *id);

struct build_id_text {
	char text[2 * BUILD_ID_MAX + 1];
};
struct build_id_text build_id__format(const struct build_id *id);
/* From `length` hexadecimal digits. A long id is cut, as it is everywhere. */
bool build_id__parse(const char *text, size_t length, struct build_id *id);
