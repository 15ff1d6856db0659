/* All the BPF programs, compiled as one object so that they share one ring. */
#include "call_exits.h"
#include "heap.h"
#include "hits.h"
#include "lifecycle.h"
#include "long_waits.h"
#include "mmap_lock.h"
#include "modules.h"
#include "query.h"
#include "ticks.h"

/* The kernel lends its tracing helpers only to programs that declare this. */
char LICENSE[] SEC("license") = "Dual BSD/GPL";
