#include "debuginfo/annotate.h"

struct source *annotate(struct source *source, struct finder *finder, enum detail detail)
{
	return source;
}
