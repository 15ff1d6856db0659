#include "runtime/php/php.h"

#define LOAD_EAX 0xb8

/* From PHP's own headers. A build with thread safety has no such state, and so is not known. */
static const struct {
	uint32_t version;
	struct php_layout layout;
} versions[] = {
	{ 800, { 488, 68, 72, 144, 152 } },  { 801, { 488, 68, 72, 144, 152 } },
	{ 802, { 488, 80, 88, 152, 160 } },  { 804, { 488, 96, 104, 168, 176 } },
	{ 805, { 512, 96, 104, 168, 176 } },
};

/* 100 times the major number, plus the minor one; or 0. */
static uint32_t version_of(const struct image *image)
{
	struct cursor code = image__landmark_bytes(image, LANDMARK_PHP_VERSION);

	if (image__has_landmark(image, LANDMARK_PHP_VERSION)) {
		while (cursor__left(&code) && cursor__u8(&code) != LOAD_EAX)
			;
		return cursor__u32(&code) / 100;
	}
	if (!image__has_landmark(image, LANDMARK_PHP_8_0))
		return 0;
	return 800 + image__has_landmark(image, LANDMARK_PHP_8_1) +
	       image__has_landmark(image, LANDMARK_PHP_8_2);
}

static bool describe(const struct image *image, struct interpreter *out)
{
	uint32_t version = version_of(image);
	uint64_t state;

	for (size_t i = 0; i < ARRAY_SIZE(versions); i++) {
		if (versions[i].version == version &&
		    image__find_landmark(image, LANDMARK_PHP_STATE, &state)) {
			*out = (struct interpreter){ .state = state,
						     .kind = INTERPRETER_PHP,
						     .php = versions[i].layout };
			return true;
		}
	}
	return false;
}

static char *name_of(const struct description *function)
{
	return xasprintf("%s%s%s", function->class, *function->class ? "::" : "",
			 *function->name ? function->name : "{main}");
}

static const struct interpreter_module interpreter = {
	.kind = INTERPRETER_PHP,
	.language = LANGUAGE_PHP,
	.file_name = "php",
	.loop = LANDMARK_PHP,
	.loop_name = "execute_ex",
	.jumps_to_made_code = true,
	.describe = describe,
	.name = name_of,
};

const struct runtime php_runtime = {
	.unwind = &php_unwind_helper,
	.interpreter = &interpreter,
	.versions = "PHP 8.0 to 8.2, 8.4 and 8.5, without thread safety",
};
