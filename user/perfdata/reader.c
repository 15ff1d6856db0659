#include "perfdata/reader.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"

bool perfdata__recognises(const struct opened_file *file)
{
	return !memcmp(file->head, "PERFILE2", 8) || !memcmp(file->head, "2ELIFREP", 8) ||
	       !memcmp(file->head, "PERFFILE", 8);
}

int perfdata__open(const struct opened_file *file, struct finder *finder, struct source **out)
{
	return log_fail(-EOPNOTSUPP,
			"%s is a perf.data file, which this version cannot read; use `perf report`",
			file->name);
}
