/* Reads the kernel's mode of preemption, which decides what producer.bpf.c is loaded with. */
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

char LICENSE[] SEC("license") = "Dual BSD/GPL";

/* The value of preempt_dynamic_mode, or -1. */
SEC("syscall")
int read_mode(void *context)
{
	char name[] = "preempt_dynamic_mode";
	__u64 address = 0;
	int mode;

	if (bpf_kallsyms_lookup_name(name, sizeof(name), 0, &address) ||
	    bpf_probe_read_kernel(&mode, sizeof(mode), (void *)address))
		return -1;
	return mode;
}
