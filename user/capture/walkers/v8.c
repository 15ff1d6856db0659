#define WALKER blocked_walk__v8
#include "../../../bpf/walkers/v8.bpf.c" /* NOLINT(bugprone-suspicious-include) */
