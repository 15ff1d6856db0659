#include "cli/listing_options.h"

#include <sys/stat.h>

#include "cli/usage.h"

int parse_syntax(const char *command, enum x86_syntax *syntax)
{
	*syntax = strcasecmp(optarg, "intel") ? SYNTAX_ATT : SYNTAX_INTEL;
	if (*syntax == SYNTAX_ATT && strcasecmp(optarg, "att"))
		return usage_error(command, "-M takes att or intel, not `%s`", optarg);
	return 0;
}

int parse_source_dir(const char *command, const char **folder)
{
	struct stat status;

	*folder = optarg;
	if (stat(optarg, &status) || !S_ISDIR(status.st_mode))
		return usage_error(command, "--source-dir needs a folder, and `%s` is none",
				   optarg);
	return 0;
}
