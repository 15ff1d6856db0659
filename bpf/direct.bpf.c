/*
 * The same programs for a kernel that lets them read its memory without a helper; see kernel.h.
 *
 * A helper call for each read about doubles the cost of a mapping event. One build with both ways
 * would not load on 5.13 to 5.15, which refuse a call to an unknown kernel function even in dead
 * code.
 */
#define DIRECT_READS 1
#include "producer.bpf.c" /* NOLINT(bugprone-suspicious-include) */
