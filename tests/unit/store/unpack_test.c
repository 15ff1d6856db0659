#include "store/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "system/io.h"
#include "store/sandbox.h"

#define SAMPLE_SIZE (200 * KIB)

static const char *const packers[] = { "gzip -1", "bzip2 -1", "xz -0", "zstd -1" };

/* Reads in pieces of random sizes, and returns how the stream ended. */
static int unpack(const char *path, uint8_t *bytes, size_t *size, uint64_t *seed)
{
	AUTO(close) int fd = open(path, O_RDONLY);
	uint8_t head[8];
	ssize_t got = read(fd, head, fixture_random(seed) % (sizeof(head) + 1));
	AUTO(unpacker__free) struct unpacker *unpacker = unpacker__new(fd, head, got);
	size_t room = *size;

	for (*size = 0; *size < room; *size += got) {
		got = unpacker__read(unpacker, bytes + *size,
				     min_u64(room - *size, 1 + fixture_random(seed) % 20000));
		if (got <= 0)
			return got;
	}
	return -ENOSPC;
}

static uint8_t *write_sample(uint64_t *seed)
{
	AUTO(close) int fd = open("sample", O_WRONLY | O_CREAT, 0600);
	uint8_t *bytes = xmalloc(SAMPLE_SIZE);

	for (size_t i = 0; i < SAMPLE_SIZE; i++)
		bytes[i] = 'a' + fixture_random(seed) % 16;
	assert_int_equal(write_all(fd, bytes, SAMPLE_SIZE), 0);
	return bytes;
}

static void streams_in_a_row_come_back_whole(void **state)
{
	uint64_t seed = 1;
	AUTO(free) uint8_t *sample = write_sample(&seed);
	AUTO(free) uint8_t *bytes = xmalloc(SAMPLE_SIZE + 1);

	for (size_t i = 0; i <= ARRAY_SIZE(packers); i++) {
		size_t size = SAMPLE_SIZE + 1, split = fixture_random(&seed) % SAMPLE_SIZE;
		const char *packer = i < ARRAY_SIZE(packers) ? packers[i] : "cat";

		shell("(head -c %zu sample | %s; tail -c +%zu sample | %s) >packed", split, packer,
		      split + 1, packer);
		assert_int_equal(unpack("packed", bytes, &size, &seed), 0);
		assert_int_equal(size, SAMPLE_SIZE);
		assert_memory_equal(bytes, sample, SAMPLE_SIZE);
	}
}

static void a_cut_or_changed_stream_never_passes_for_whole(void **state)
{
	uint64_t seed = 2;
	AUTO(free) uint8_t *sample = write_sample(&seed);
	AUTO(free) uint8_t *bytes = xmalloc(2 * SAMPLE_SIZE);

	for (size_t i = 0; i < 4 * ARRAY_SIZE(packers); i++) {
		size_t size = 2 * SAMPLE_SIZE, at = 100 + fixture_random(&seed) % 90000;

		shell("%s <sample >packed; head -c %zu packed >cut; (cat cut; printf XXXX; tail -c +%zu packed) >changed",
		      packers[i % ARRAY_SIZE(packers)], at, at + 5);
		assert_int_equal(unpack("cut", bytes, &size, &seed), -ENODATA);
		assert_memory_equal(bytes, sample, size);
		size = 2 * SAMPLE_SIZE;
		assert_int_equal(unpack("changed", bytes, &size, &seed), -EBADMSG);
	}
}

static void bombs_are_refused(void **state)
{
	shell("head -c 16M /dev/zero | zstd >zeros; (zstd <$F/a; for i in $(seq 600); do echo zeros; done | xargs cat) >bomb");
	assert_int_equal(unpack_elf(open("bomb", O_RDONLY)), -EFBIG);
	assert_int_equal(unpack_elf(open("zeros", O_RDONLY)), -ENOEXEC);
	shell("cat $F/a | zstd --long=30 >window");
	assert_int_equal(unpack_elf(open("window", O_RDONLY)), -EFBIG);
	shell("xz --lzma2=dict=300M,mf=hc3 <$F/a >window");
	assert_int_equal(unpack_elf(open("window", O_RDONLY)), -EFBIG);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SANDBOX_TEST(streams_in_a_row_come_back_whole),
		SANDBOX_TEST(a_cut_or_changed_stream_never_passes_for_whole),
		SANDBOX_TEST(bombs_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
