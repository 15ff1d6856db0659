/* For debuginfo/source_text.c, until it includes this itself. */
#include "system/io.h"
