#include "store/unpack.h"

#include <elf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "store/codecs.h"
#include "store/digest.h"
#include "system/io.h"

#define BUFFER_SIZE (64 * KIB)

struct unpacker {
	int fd;
	int error;
	const struct codec *codec; /* NULL between streams */
	void *state;
	bool started, input_ended, ended;
	uint64_t used, yielded, allowance;
	struct flow flow;
	uint8_t buffer[BUFFER_SIZE];
};

bool is_compressed(const void *head, size_t size)
{
	return codec_for(head, size) != &plain_codec;
}

struct unpacker *unpacker__new(int fd, const void *head, size_t head_size)
{
	struct unpacker *unpacker = xcalloc(1, sizeof(*unpacker));

	unpacker->fd = fd;
	unpacker->allowance = UNPACK_ALLOWANCE;
	unpacker->flow = (struct flow){ .in = unpacker->buffer, .in_size = head_size };
	if (head_size)
		memcpy(unpacker->buffer, head, head_size);
	return unpacker;
}

static void end_stream(struct unpacker *unpacker)
{
	if (unpacker->codec)
		unpacker->codec->end(unpacker->state);
	unpacker->codec = NULL;
}

void unpacker__free(struct unpacker *unpacker)
{
	if (unpacker)
		end_stream(unpacker);
	free(unpacker);
}

static int refill(struct unpacker *unpacker)
{
	struct flow *flow = &unpacker->flow;

	while (flow->in_size < CODEC_MAGIC_MAX && !unpacker->input_ended) {
		flow->in = memmove(unpacker->buffer, flow->in, flow->in_size);
		ssize_t got = TEMP_FAILURE_RETRY(
			read(unpacker->fd, flow->in + flow->in_size, BUFFER_SIZE - flow->in_size));

		if (got < 0)
			return -errno;
		flow->in_size += got;
		unpacker->input_ended = !got;
	}
	return 0;
}

/* Streams may follow one another, as parallel compressors write them. Padding ends the file. */
static void begin_stream(struct unpacker *unpacker)
{
	const struct codec *codec = codec_for(unpacker->flow.in, unpacker->flow.in_size);

	unpacker->ended = unpacker->started && codec == &plain_codec;
	unpacker->started = true;
	if (unpacker->ended)
		return;
	unpacker->codec = codec;
	unpacker->state = codec->begin();
}

static int advance(struct unpacker *unpacker)
{
	struct flow *flow = &unpacker->flow;
	int result = refill(unpacker);

	if (!result && !unpacker->codec)
		begin_stream(unpacker);
	if (result || unpacker->ended)
		return result;
	struct flow before = *flow;

	result = unpacker->codec->step(unpacker->state, flow);
	unpacker->used += before.in_size - flow->in_size;
	unpacker->yielded += before.out_size - flow->out_size;
	if (unpacker->yielded > unpacker->allowance + unpacker->used * UNPACK_MAX_RATIO)
		return -EFBIG;
	if (result == CODEC_END)
		end_stream(unpacker);
	else if (!result && before.in_size == flow->in_size && before.out_size == flow->out_size)
		return flow->in_size ? -EBADMSG : -ENODATA;
	return result < 0 ? result : 0;
}

ssize_t unpacker__read(struct unpacker *unpacker, void *bytes, size_t size)
{
	struct flow *flow = &unpacker->flow;

	flow->out = bytes;
	flow->out_size = size;
	while (flow->out_size && !unpacker->error && !unpacker->ended)
		unpacker->error = advance(unpacker);
	return (ssize_t)(size - flow->out_size) ?: unpacker->error;
}

void unpacker__allow(struct unpacker *unpacker, uint64_t bytes)
{
	unpacker->allowance += bytes;
}

uint64_t unpacker__position(const struct unpacker *unpacker)
{
	return unpacker->used;
}

const char *unpack_error(int err)
{
	switch (-err) {
	case EBADMSG:
		return "it is damaged";
	case ENODATA:
		return "it is cut short";
	case EFBIG:
		return "it unpacks to more than the limit (8 GiB a file, and 256 times its packed size)";
	case ENOEXEC:
		return "it is not an ELF file";
	default:
		return strerror(-err);
	}
}

int unpack_elf(int fd)
{
	AUTO(close) int packed = fd;
	uint8_t head[CODEC_MAGIC_MAX];
	ssize_t got = fd < 0 ? 0 : pread(fd, head, sizeof(head), 0);

	if (got <= 0 || !is_compressed(head, got))
		return move_fd(&packed);
	AUTO(unpacker__free) struct unpacker *unpacker = unpacker__new(fd, NULL, 0);
	AUTO(free) void *piece = xmalloc(BUFFER_SIZE);
	AUTO(close) int plain = scratch_file();
	int err = plain < 0 ? plain : 0;

	lseek(fd, 0, SEEK_SET);
	for (uint64_t size = 0; !err && (got = unpacker__read(unpacker, piece, BUFFER_SIZE));) {
		if (got < 0)
			return got;
		if (!size && (got < SELFMAG || memcmp(piece, ELFMAG, SELFMAG)))
			return -ENOEXEC;
		size += got;
		err = size > STORE_MAX_FILE ? -EFBIG : write_all(plain, piece, got);
	}
	return err ?: move_fd(&plain);
}
