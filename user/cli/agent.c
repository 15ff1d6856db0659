#include "cli/usage.h"

int cmd_agent(int argc, char **argv)
{
	return usage_error("", "this version has no `agent` command");
}
