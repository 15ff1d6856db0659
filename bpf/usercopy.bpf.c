/* Copies as the sampler does, but when user space asks, where no lock can be held. */
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

char LICENSE[] SEC("license") = "Dual BSD/GPL";

/* User space can map it, so it is in vmalloc memory. */
__u64 target;

SEC("raw_tp")
int copy(const __u64 *args)
{
	return bpf_probe_read_user(&target, sizeof(target), (void *)args[0]);
}
