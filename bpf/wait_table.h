/* Each thread's latest wait. waits.h has the method. */
#pragma once

#include "kernel.h"

struct wait {
	__u64 start_ns; /* with the thread, this names the wait */
	__u64 timed_ns; /* it is in the totals up to here */
	__u64 charged_ns; /* and has been told to user space up to here */
	__u64 switches; /* the thread's count of them, which stands still while it is blocked */
	__u64 sleeps, ran_ns, queued_ns, space; /* the thread's, as the wait began */
	__u64 ready_ns; /* since when the thread stands in a run queue, or 0 */
	__u64 queue, throttled_ns; /* that queue, and its count of such time; or all ones if it is
				      so now */
	__u64 rough_ns[2]; /* blocked and queued, in all the thread's waits that count by their odds
			    */
	__u32 site, odds;
	__u32 ended, copied, claimed;
};

/* By kernel tid. An entry lasts as long as its thread. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct wait);
} waits SEC(".maps");
