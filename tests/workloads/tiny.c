#include "tiny.h"

void tiny(void)
{
}
