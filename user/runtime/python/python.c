#include "runtime/python/python.h"

/* From 3.13 on, a call of a class returns through a frame that has no source. */
static bool is_hidden(const struct described_function *function)
{
	return !strcmp(function->name, "__init__") && !strcmp(function->file, "__init__");
}

static const struct interpreter_module interpreter = {
	.kind = INTERPRETER_PYTHON,
	.language = LANGUAGE_PYTHON,
	.file_name = "python",
	.loop = LANDMARK_CPYTHON,
	.loop_name = "_PyEval_EvalFrameDefault",
	.describe = python__describe,
	.line = python__line,
	.is_hidden = is_hidden,
};

const struct runtime python_runtime = {
	.unwind = &python_unwind_helper,
	.interpreter = &interpreter,
	.versions = "CPython 3.9 to 3.15",
};
