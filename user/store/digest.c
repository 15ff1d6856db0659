#include "store/digest.h"

#include <errno.h>
#include <nettle/sha2.h>
#include <string.h>
#include <zlib.h>

#include "system/io.h"

/* Recordings hold digests: other numbers here need another DIGEST_TAG. */
#define PIECE_COUNT 512
#define PIECE_SIZE (64 * KIB)

struct hasher {
	struct sha256_ctx sha256;
	int copy;
};

static int add_to_hash(void *context, const void *bytes, size_t size)
{
	struct hasher *hasher = context;

	sha256_update(&hasher->sha256, size, bytes);
	return hasher->copy < 0 ? 0 : write_all(hasher->copy, bytes, size);
}

static int add_pieces(struct hasher *hasher, int fd, uint64_t size)
{
	int err = add_to_hash(hasher, &size, sizeof(size));

	for (uint64_t i = 0; !err && i < PIECE_COUNT; i++) {
		uint64_t file_off = (__uint128_t)(size - PIECE_SIZE) * i / (PIECE_COUNT - 1);

		err = read_range(fd, file_off, PIECE_SIZE, add_to_hash, hasher);
	}
	return err;
}

int digest_file(int fd, struct build_id *digest)
{
	struct hasher hasher = { .copy = -1 };
	uint64_t size = file_size(fd);

	sha256_init(&hasher.sha256);
	int err = size <= PIECE_COUNT * PIECE_SIZE ? read_range(fd, 0, size, add_to_hash, &hasher)
						   : add_pieces(&hasher, fd, size);

	if (err)
		return err;
	digest->size = BUILD_ID_MAX;
	memcpy(digest->bytes, DIGEST_TAG, DIGEST_TAG_SIZE);
	sha256_digest(&hasher.sha256, BUILD_ID_MAX - DIGEST_TAG_SIZE,
		      digest->bytes + DIGEST_TAG_SIZE);
	return 0;
}

static int read_through(int fd, consume_fn *consume, void *context)
{
	uint64_t size = file_size(fd);

	return size > STORE_MAX_FILE ? -EFBIG : read_range(fd, 0, size, consume, context);
}

int hash_file(int fd, int copy, struct build_id_text *sha256)
{
	struct hasher hasher = { .copy = copy };
	struct build_id hash = { .size = SHA256_DIGEST_SIZE };

	sha256_init(&hasher.sha256);
	int err = read_through(fd, add_to_hash, &hasher);

	sha256_digest(&hasher.sha256, hash.size, hash.bytes);
	*sha256 = build_id__format(&hash);
	return err;
}

static int add_to_crc(void *context, const void *bytes, size_t size)
{
	uint32_t *crc = context;

	*crc = crc32_z(*crc, bytes, size);
	return 0;
}

int crc_file(int fd, uint32_t *crc)
{
	*crc = 0;
	return read_through(fd, add_to_crc, crc);
}
