#include "cli/usage.h"

int cmd_archive(int argc, char **argv)
{
	return usage_error("", "this version has no `archive` command");
}
