#include "runtime/python/python.h"

/* From 3.13 on, a call of a class returns through a frame that has no source. */
static char *name_of(const struct description *function)
{
	if (!strcmp(function->name, "__init__") && !strcmp(function->file, "__init__"))
		return NULL;
	return xstrdup(function->name);
}

static const struct interpreter_module interpreter = {
	.kind = INTERPRETER_PYTHON,
	.language = LANGUAGE_PYTHON,
	.file_name = "python",
	.loop = LANDMARK_CPYTHON,
	.loop_name = "_PyEval_EvalFrameDefault",
	.describe = python__describe,
	.line = python__line,
	.name = name_of,
};

const struct runtime python_runtime = {
	.unwind = &python_unwind_helper,
	.interpreter = &interpreter,
	.versions = "CPython 3.9 to 3.15",
};
