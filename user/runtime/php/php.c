#include "runtime/php/php.h"

const struct runtime php_runtime = {
	.unwind = &php_unwind_helper,
};
