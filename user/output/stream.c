#include "output/stream.h"

#include <errno.h>
#include <stdio_ext.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"

void stream_put_safe(FILE *out, const char *text)
{
	AUTO(free) char *safe = xstrdup(text);

	text_sanitize(safe);
	fputs(safe, out);
}

int stream_flush(FILE *out, const char *name)
{
	if (!fflush(out) && !ferror(out))
		return 0;
	int err = errno ?: EIO;

	__fpurge(out);
	clearerr(out);
	return log_fail(-err, "cannot write to %s: %s%s", name, strerror(err),
			err == ENOSPC || err == EDQUOT ? "; free some space or write elsewhere"
						       : "");
}
