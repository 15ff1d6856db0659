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

struct build_id build_id__key(const struct build_id *id)
{
	struct build_id key = { .size = min_u64(id->size, PERF_BUILD_ID_SIZE) };

	if (build_id__is_digest(id))
		return *id;
	memcpy(key.bytes, id->bytes, key.size);
	while (key.size > 1 && !key.bytes[key.size - 1])
		key.size--;
	return key;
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
	if (!length || length % 2 || length / 2 > BUILD_ID_MAX)
		return false;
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
