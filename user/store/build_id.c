#include "store/build_id.h"

#include <ctype.h>
#include <string.h>

#define PERF_BUILD_ID_SIZE 20

bool build_id__is_digest(const struct build_id *id)
{
	return id->size == BUILD_ID_MAX && !memcmp(id->bytes, DIGEST_TAG, DIGEST_TAG_SIZE);
}

bool build_id__matches(const struct build_id *recorded, const struct build_id *actual)
{
	if (!recorded->size || !actual->size)
		return false;
	if (recorded->size != actual->size && recorded->size != PERF_BUILD_ID_SIZE)
		return false;
	return !memcmp(recorded->bytes, actual->bytes, min_u64(recorded->size, BUILD_ID_MAX));
}

bool build_id__same_key(const struct build_id *a, const struct build_id *b)
{
	bool is_long = a->size > PERF_BUILD_ID_SIZE && b->size > PERF_BUILD_ID_SIZE;

	return a->size && b->size &&
	       !memcmp(a->bytes, b->bytes, is_long ? BUILD_ID_MAX : PERF_BUILD_ID_SIZE);
}

struct build_id build_id__unpadded(const struct build_id *id)
{
	struct build_id unpadded = *id;

	if (id->size != PERF_BUILD_ID_SIZE)
		return unpadded;
	while (unpadded.size > 4 && !memcmp(id->bytes + unpadded.size - 4, "\0\0\0", 4))
		unpadded.size -= 4;
	return unpadded;
}

struct build_id_text build_id__format(const struct build_id *id)
{
	struct build_id_text hex = { "" };

	for (size_t i = 0; i < min_u64(id->size, BUILD_ID_MAX); i++)
		snprintf(hex.text + 2 * i, 3, "%02x", id->bytes[i]);
	return hex;
}

bool build_id__parse(const char *text, size_t length, struct build_id *id)
{
	if (!length || length % 2)
		return false;
	length = min_u64(length, 2ULL * BUILD_ID_MAX);
	*id = (struct build_id){ .size = length / 2 };
	for (size_t i = 0; i < length; i++) {
		int digit = tolower((unsigned char)text[i]);

		if (!isxdigit(digit))
			return false;
		id->bytes[i / 2] =
			id->bytes[i / 2] << 4 | (digit <= '9' ? digit - '0' : digit - 'a' + 10);
	}
	return true;
}
