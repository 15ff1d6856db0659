#define WALKER blocked_walk__python
#include "../../../bpf/walkers/python.bpf.c" /* NOLINT(bugprone-suspicious-include) */
