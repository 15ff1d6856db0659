/*
 * Two sources of mapping events, which run when a system call has finished: sys_exit and fentry.
 *
 * perf_event_mmap and uprobe_munmap would not do as hooks. The first misses mremap and cannot be
 * attached on 5.10. The second misses anonymous memory and fires for MADV_DONTNEED.
 */
#pragma once

#include "copies.h"
#include "syscalls.h"

static __always_inline void after_call(enum call call, const struct saved_regs *regs, bool compat,
				       __u64 result)
{
	__u64 a[CALL_ARGUMENTS];

	report_call(read_arguments(call, regs, compat, a), a, result);
}

static __always_inline void after_any_call(const __u64 *args)
{
	const struct saved_regs *regs = (void *)args[0];
	bool compat = false;
	enum call call = call_of(regs->orig_ax, &compat);

	if (call != CALL_NONE)
		after_call(call, regs, compat, args[1]);
}

/* Runs after every system call. The syscalls tracepoints need tracefs and miss 32-bit calls. */
HOOK_COPIES("tp_btf/sys_exit", trace_sys_exit, after_any_call(args), true,
	    after_unread_call(((const struct saved_regs *)args[0])->orig_ax))

/* The exec program sends the new image's mappings, after its EXEC. */
static __always_inline void after_kernel_mmap(const __u64 *args)
{
	if (!BPF_CORE_READ_BITFIELD_PROBED(current_task(), in_execve))
		after_mmap(args[1], args[2], args[3], args[4], args[6]);
}

/* Every kind of mmap call, in every ABI, passes through here. */
HOOK("fexit/vm_mmap_pgoff", fexit_mmap, after_kernel_mmap(args))
HOOK("fexit/do_shmat", fexit_shmat, report_pages(0, USER_END, 0))
HOOK("fexit/ksys_shmdt", fexit_shmdt, report_pages(0, USER_END, 0))

/*
 * The functions behind these entry points are static, so a compiler may inline or rename them. The
 * registers come from the task: 5.10's BTF gives some entry points an argument of no use.
 */
#define FEXIT_SYSCALL(abi, name, call, compat)                    \
	HOOK("fexit/__" #abi "_sys_" #name, fexit_##abi##_##name, \
	     after_call(call, user_regs_of(current_task()), compat, args[1]))
#define FEXIT_BOTH(name, call) \
	FEXIT_SYSCALL(x64, name, call, false) FEXIT_SYSCALL(ia32, name, call, true)

FEXIT_BOTH(munmap, CALL_REMOVE)
FEXIT_BOTH(remap_file_pages, CALL_REORDER)
FEXIT_BOTH(mprotect, CALL_MPROTECT)
FEXIT_BOTH(pkey_mprotect, CALL_MPROTECT)
FEXIT_BOTH(mremap, CALL_MREMAP)
FEXIT_BOTH(brk, CALL_BRK)
FEXIT_SYSCALL(x64, arch_prctl, CALL_ARCH_PRCTL, false)
