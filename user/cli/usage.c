#include "cli/usage.h"

#include <stdarg.h>
#include <string.h>

#include "base/log.h"

int usage_error(const char *command, const char *format, ...)
{
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	log_error("%s", text);
	log_info("Try `truestack %s%s--help`.", command, *command ? " " : "");
	return EXIT_USAGE;
}

int usage_bad_option(int result, char **argv)
{
	const char *word = argv[optind - 1];
	bool is_long = !strncmp(word, "--", 2);

	if (result == ':' && is_long)
		return usage_error(argv[0], "%s needs a value", word);
	if (result == ':')
		return usage_error(argv[0], "-%c needs a value", optopt);
	if (!optopt)
		return usage_error(argv[0], "unknown or ambiguous option %s", word);
	if (is_long && strchr(word, '='))
		return usage_error(argv[0], "%.*s takes no value", (int)strcspn(word, "="), word);
	return usage_error(argv[0], "unknown option -%c", optopt);
}
