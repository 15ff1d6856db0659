/* The same programs for a kernel that lets them read its memory without a helper; see kernel.h. */
#define DIRECT_READS 1
#include "producer.bpf.c" /* NOLINT(bugprone-suspicious-include) */
