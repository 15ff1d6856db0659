#include "perfdata/damage.h"

#include <inttypes.h>
#include <stdarg.h>

#include "base/log.h"

#define MAX_WARNINGS 5

void damage__report(struct damage *damage, uint64_t file_off, const char *format, ...)
{
	char what[256];
	va_list arguments;

	if (++damage->count > MAX_WARNINGS)
		return;
	va_start(arguments, format);
	vsnprintf(what, sizeof(what), format, arguments);
	va_end(arguments);
	log_warning("%s: at byte %" PRIu64 ", %s", damage->name, file_off, what);
}

void damage__summarize(const struct damage *damage)
{
	if (damage->count > MAX_WARNINGS)
		log_warning("%s is damaged in %" PRIu64 " more places", damage->name,
			    damage->count - MAX_WARNINGS);
}
