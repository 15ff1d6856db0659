/* The two builds of the BPF programs, which differ only in how they read the kernel's memory. */
#pragma once

#include "wire.h"
/* After the types that it uses. */
#include "producer.skel.h"

struct kernel_offers {
	bool direct_reads; /* what the faster build needs: bpf_rdonly_cast (6.2, a35b9af4ec2c) */
	bool mmap_lock; /* its tracepoints (5.11, 2b5067a8143e) */
	bool probe_sessions; /* 6.13, d920179b3d48 */
};

struct kernel_offers programs__kernel_offers(void);
/* NULL, with errno set, on failure. */
struct producer_bpf *programs__open(bool direct_reads);
