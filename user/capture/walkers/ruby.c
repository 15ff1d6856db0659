#define WALKER blocked_walk__ruby
#include "../../../bpf/walkers/ruby.bpf.c" /* NOLINT(bugprone-suspicious-include) */
