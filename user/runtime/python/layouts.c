/* Where each version of CPython keeps its frames, as its own headers say. */
#include "runtime/python/python.h"

#define FIRST_MINOR 9
/* From 3.13 on, the runtime's state begins with a table for debuggers. */
#define DEBUG_COOKIE 0x7970677562656478ULL
#define DEBUG_FREE_THREADED 16
#define DEBUG_INTERPRETERS 40
#define DEBUG_NEXT_INTERPRETER 64
#define DEBUG_THREADS 72
/* What an object's header has more without the global lock. */
#define FREE_THREADED_HEADER 16

#define OBJECTS .type = 8, .size = 16, .kind_shift = 2
#define UP_TO_3_10                                                                             \
	OBJECTS, .interpreters = 32, .threads = 8, .thread_id = 176, .frame = 24,              \
		 .frame_size = 112, .previous = 24, .code = 32, .code_size = 128, .name = 112, \
		 .file = 104, .first_line = 40, .lines = 120, .ascii_text = 48, .wide_text = 72
#define FROM_3_11 OBJECTS, .frame_size = 80, .position = 56, .name = 128, .file = 112, .lines = 136
#define FROM_3_12 \
	FROM_3_11, .previous = 8, .first_line = 68, .version = 92, .ascii_text = 40, .wide_text = 56

static const struct {
	struct python_layout layout;
	uint16_t debug_thread_id, debug_frame,
		debug_code_size; /* places in the table for debuggers */
} versions[] = {
	{ { 9, UP_TO_3_10, .position = 104 } },
	{ { 10, UP_TO_3_10, .position = 96, .c_frame = 48, .previous_c_frame = 8 } },
	{ { 11, FROM_3_11, .interpreters = 40, .threads = 16, .thread_id = 152, .c_frame = 56,
	    .previous_c_frame = 16, .frame = 8, .previous = 48, .code = 32, .owner = 68,
	    .code_size = 184, .first_line = 72, .ascii_text = 48, .wide_text = 72 } },
	{ { 12, FROM_3_12, .interpreters = 40, .threads = 72, .thread_id = 136, .c_frame = 56,
	    .owner = 70, .code_size = 192 } },
	{ { 13, FROM_3_12, .owner = 70, .code_size = 200 }, 192, 184, 344 },
	{ { 14, FROM_3_12, .owner = 74, .code_size = 208 }, 216, 208, 384 },
	{ { 15, FROM_3_12, .owner = 74, .code_size = 208 }, 240, 208, 448 },
};

static uint64_t word_at(struct cursor c, size_t at)
{
	cursor__seek(&c, at);
	return cursor__u64(&c);
}

static void make_free_threaded(struct python_layout *layout)
{
	uint16_t *moved[] = { &layout->type,	 &layout->size,	   &layout->code_size,
			      &layout->name,	 &layout->file,	   &layout->first_line,
			      &layout->lines,	 &layout->version, &layout->ascii_text,
			      &layout->wide_text };

	for (size_t i = 0; i < ARRAY_SIZE(moved); i++)
		*moved[i] += FREE_THREADED_HEADER;
	if (layout->minor < 14)
		return;
	layout->copies = layout->code_size;
	layout->code_size += sizeof(uint64_t);
	layout->own_copy = 72;
	layout->owner += sizeof(uint32_t);
	layout->kind_shift = 8;
}

static uint32_t minor_version(const struct image *image)
{
	uint64_t version = word_at(image__landmark_bytes(image, LANDMARK_PYTHON_VERSION), 0);

	if (image__has_landmark(image, LANDMARK_PYTHON_VERSION))
		return version >> 24 == 3 ? version >> 16 & 0xff : 0;
	if (image__has_landmark(image, LANDMARK_PYTHON_3_10))
		return 10;
	return image__has_landmark(image, LANDMARK_PYTHON_3_9) ? 9 : 0;
}

bool python__describe(const struct image *image, struct interpreter *out)
{
	struct cursor debug = image__landmark_bytes(image, LANDMARK_PYTHON_STATE);
	size_t which = minor_version(image) - (size_t)FIRST_MINOR;
	uint64_t state, code_type;

	if (which >= ARRAY_SIZE(versions) ||
	    !image__find_landmark(image, LANDMARK_PYTHON_STATE, &state) ||
	    !image__find_landmark(image, LANDMARK_PYTHON_CODE_TYPE, &code_type))
		return false;
	struct python_layout *layout = &out->python;

	*out = (struct interpreter){
		0, state, code_type, INTERPRETER_PYTHON, { versions[which].layout }
	};
	if (!versions[which].debug_frame)
		return true;
	if (word_at(debug, DEBUG_FREE_THREADED))
		make_free_threaded(layout);
	layout->interpreters = word_at(debug, DEBUG_INTERPRETERS);
	layout->next_interpreter = word_at(debug, DEBUG_NEXT_INTERPRETER);
	layout->threads = word_at(debug, DEBUG_THREADS);
	layout->thread_id = word_at(debug, versions[which].debug_thread_id);
	layout->frame = word_at(debug, versions[which].debug_frame);
	return word_at(debug, 0) == DEBUG_COOKIE &&
	       word_at(debug, versions[which].debug_code_size) == layout->code_size;
}
