#include "cli/usage.h"

int cmd_top(int argc, char **argv)
{
	return usage_error("", "this version has no `top` command");
}
