#include "cli/usage.h"

int cmd_cache(int argc, char **argv)
{
	return usage_error("", "this version has no `cache` command");
}
