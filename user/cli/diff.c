#include "cli/usage.h"

int cmd_diff(int argc, char **argv)
{
	return usage_error("", "this version has no `diff` command");
}
