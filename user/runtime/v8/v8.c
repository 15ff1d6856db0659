#include "runtime/v8/v8.h"

#define UP_TO_12 .name = 16, .script = 32, .number = 52, .first_local = 32, .literals = 32
#define UP_TO_11                                                                                 \
	UP_TO_12, .shared = 24, .bytecode_positions = 32, .code_data = 16, .code_positions = 24, \
		  .code_flags = 48, .baseline_kind = 11, .bytecode_count = 198
#define FROM_12                                                                          \
	.shared = 32, .bytecode_positions = 24, .first_bytecode = 64, .code_header = 32, \
	.code_start = 40, .code_data = 8, .code_positions = 16
#define FROM_13                                                                          \
	FROM_12, .name = 24, .script = 40, .number = 60, .first_local = 48, .start = 32, \
		 .code_flags = 52, .code_size = 56, .literals = 40, .is_wrapped = true
#define TYPES(shared, script, scope, bytecode, positions, code, header)                  \
	.shared_type = (shared), .script_type = (script), .scope_type = (scope),         \
	.bytecode_type = (bytecode), .positions_type = (positions), .code_type = (code), \
	.header_type = (header)

/* Those of Node 18, 20, 22, 24, 25 and 26. Their tables for debuggers leave too much out. */
static const struct {
	uint32_t version;
	struct v8_layout layout;
} versions[] = {
	{ 1002,
	  { UP_TO_11, .first_bytecode = 56, .code_header = 128, .code_size = 40,
	    TYPES(257, 170, 256, 195, 194, 240, 240) } },
	{ 1103,
	  { UP_TO_11, .first_bytecode = 54, .code_header = 16, .code_start = 40, .code_size = 56,
	    TYPES(262, 167, 261, 191, 190, 245, 252) } },
	{ 1204,
	  { UP_TO_12, FROM_12, .code_flags = 48, .code_size = 52, .baseline_kind = 10,
	    .bytecode_count = 203, TYPES(274, 167, 272, 205, 212, 206, 210) } },
	{ 1306,
	  { FROM_13, .baseline_kind = 10, .bytecode_count = 208,
	    TYPES(282, 167, 280, 186, 196, 187, 192) } },
	{ 1401,
	  { FROM_13, .baseline_kind = 10, .bytecode_count = 212, .has_unsigned_steps = true,
	    TYPES(286, 165, 284, 184, 195, 185, 191) } },
	{ 1406,
	  { FROM_13, .baseline_kind = 11, .bytecode_count = 212, .has_unsigned_steps = true,
	    TYPES(288, 166, 286, 185, 196, 186, 192) } },
};

static uint32_t number_at(const struct image *image, enum landmark landmark)
{
	struct cursor bytes = image__landmark_bytes(image, landmark);

	return cursor__u32(&bytes);
}

/* A build with compressed pointers, such as Electron's, has the same version and other offsets. */
static bool describe(const struct image *image, struct interpreter *out)
{
	uint32_t version =
		100 * number_at(image, LANDMARK_V8_MAJOR) + number_at(image, LANDMARK_V8_MINOR);

	for (size_t i = 0; i < ARRAY_SIZE(versions); i++) {
		const struct v8_layout *layout = &versions[i].layout;

		if (versions[i].version == version &&
		    layout->shared == number_at(image, LANDMARK_V8_SHARED) &&
		    layout->shared_type == number_at(image, LANDMARK_V8_SHARED_TYPE)) {
			*out = (struct interpreter){ .kind = INTERPRETER_V8, .v8 = *layout };
			return true;
		}
	}
	return false;
}

bool v8__is_builtin(const struct code_place *place)
{
	return place->image && image__has_landmark(place->image, LANDMARK_V8) &&
	       !image__has_fde(place->image, place->file_off);
}

static const struct interpreter_module interpreter = {
	.kind = INTERPRETER_V8,
	.language = LANGUAGE_JAVASCRIPT,
	.file_name = "node",
	.loop = LANDMARK_V8,
	.is_loop = v8__is_builtin,
	.describe = describe,
	.add_frames = v8__add_frames,
};

const struct runtime v8_runtime = {
	.unwind = &v8_unwind_helper,
	.interpreter = &interpreter,
	.versions = "Node 18, 20, 22 and 24 to 26",
};
