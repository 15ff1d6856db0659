#include "store/codecs.h"

#include <bzlib.h>
#include <errno.h>
#include <lzma.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "store/unpack.h"

#define GZIP_WRAPPER 16

static void leave(struct flow *flow, size_t in_size, size_t out_size)
{
	flow->in += flow->in_size - in_size;
	flow->out += flow->out_size - out_size;
	flow->in_size = in_size;
	flow->out_size = out_size;
}

/* zlib, libbz2 and liblzma give their streams' fields the same names. */
#define RUN(stream, flow, call)                                       \
	({                                                            \
		(stream)->next_in = (void *)(flow)->in;               \
		(stream)->avail_in = (flow)->in_size;                 \
		(stream)->next_out = (void *)(flow)->out;             \
		(stream)->avail_out = (flow)->out_size;               \
		int status_ = (call);                                 \
		leave(flow, (stream)->avail_in, (stream)->avail_out); \
		status_;                                              \
	})

static void *plain_begin(void)
{
	return NULL;
}

static int plain_step(void *state, struct flow *flow)
{
	size_t size = min_u64(flow->in_size, flow->out_size);

	memcpy(flow->out, flow->in, size);
	leave(flow, flow->in_size - size, flow->out_size - size);
	return size ? 0 : CODEC_END;
}

const struct codec plain_codec = { plain_begin, plain_step, free };

static void *gzip_begin(void)
{
	z_stream *stream = xcalloc(1, sizeof(*stream));

	if (inflateInit2(stream, MAX_WBITS + GZIP_WRAPPER) != Z_OK)
		out_of_memory();
	return stream;
}

static int gzip_step(void *state, struct flow *flow)
{
	z_stream *stream = state;
	int status = RUN(stream, flow, inflate(stream, Z_NO_FLUSH));

	if (status == Z_STREAM_END)
		return CODEC_END;
	return status == Z_OK || status == Z_BUF_ERROR ? 0 : -EBADMSG;
}

static void gzip_end(void *state)
{
	inflateEnd(state);
	free(state);
}

static void *bzip2_begin(void)
{
	bz_stream *stream = xcalloc(1, sizeof(*stream));

	if (BZ2_bzDecompressInit(stream, 0, 0) != BZ_OK)
		out_of_memory();
	return stream;
}

static int bzip2_step(void *state, struct flow *flow)
{
	bz_stream *stream = state;
	int status = RUN(stream, flow, BZ2_bzDecompress(stream));

	if (status == BZ_STREAM_END)
		return CODEC_END;
	return status == BZ_OK ? 0 : -EBADMSG;
}

static void bzip2_end(void *state)
{
	BZ2_bzDecompressEnd(state);
	free(state);
}

static void *xz_begin(void)
{
	lzma_stream *stream = xcalloc(1, sizeof(*stream));

	if (lzma_stream_decoder(stream, UNPACK_MAX_WINDOW, 0) != LZMA_OK)
		out_of_memory();
	return stream;
}

static int xz_step(void *state, struct flow *flow)
{
	lzma_stream *stream = state;
	int status = RUN(stream, flow, lzma_code(stream, LZMA_RUN));

	if (status == LZMA_STREAM_END)
		return CODEC_END;
	if (status == LZMA_MEMLIMIT_ERROR)
		return -EFBIG;
	return status == LZMA_OK || status == LZMA_BUF_ERROR ? 0 : -EBADMSG;
}

static void xz_end(void *state)
{
	lzma_end(state);
	free(state);
}

static void *zstd_begin(void)
{
	ZSTD_DCtx *context = ZSTD_createDCtx();

	if (!context)
		out_of_memory();
	ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, __builtin_ctzll(UNPACK_MAX_WINDOW));
	return context;
}

static int zstd_step(void *state, struct flow *flow)
{
	ZSTD_inBuffer in = { flow->in, flow->in_size };
	ZSTD_outBuffer out = { flow->out, flow->out_size };
	size_t status = ZSTD_decompressStream(state, &out, &in);

	leave(flow, in.size - in.pos, out.size - out.pos);
	if (ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge)
		return -EFBIG;
	if (ZSTD_isError(status))
		return -EBADMSG;
	return status ? 0 : CODEC_END;
}

static void zstd_end(void *state)
{
	ZSTD_freeDCtx(state);
}

const struct codec *codec_for(const void *head, size_t size)
{
	static const struct {
		const char *magic;
		struct codec codec;
	} formats[] = {
		{ "\x1f\x8b", { gzip_begin, gzip_step, gzip_end } },
		{ "BZh", { bzip2_begin, bzip2_step, bzip2_end } },
		{ "\3757zXZ", { xz_begin, xz_step, xz_end } },
		{ "\x28\xb5\x2f\xfd", { zstd_begin, zstd_step, zstd_end } },
		/* pzstd begins each piece with a skippable frame. */
		{ "\x50\x2a\x4d\x18", { zstd_begin, zstd_step, zstd_end } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		size_t length = strlen(formats[i].magic);

		if (size >= length && !memcmp(head, formats[i].magic, length))
			return &formats[i].codec;
	}
	return &plain_codec;
}
