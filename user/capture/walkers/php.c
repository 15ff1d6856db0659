#define WALKER blocked_walk__php
#include "../../../bpf/walkers/php.bpf.c" /* NOLINT(bugprone-suspicious-include) */
