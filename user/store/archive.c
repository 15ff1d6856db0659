#include "store/archive.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"

bool archive__recognises(const struct opened_file *file)
{
	return !memcmp(file->head, "\x1f\x8b", 2);
}

int archive__open(const struct opened_file *file, struct finder *finder)
{
	return log_fail(-EOPNOTSUPP, "%s is compressed; unpack it first", file->name);
}
