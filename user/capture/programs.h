/* The two builds of the BPF programs, which differ only in how they read the kernel's memory. */
#pragma once

#include "wire.h"
/* After the types that it uses. */
#include "producer.skel.h"

/* Whether the kernel has what the faster build needs: bpf_rdonly_cast (6.2, a35b9af4ec2c). */
bool programs__can_read_directly(void);
/* NULL, with errno set, on failure. */
struct producer_bpf *programs__open(bool direct_reads);
