/*
 * The few kernel types that the programs read. libbpf finds each field in the running kernel's BTF,
 * so order and omissions do not matter. A `___suffix` marks another version of the same type.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_core_read.h>

/* Fixed by the x86_64 ABI. */
struct saved_regs {
	__u64 r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di;
	__u64 orig_ax, ip, cs, flags, sp, ss;
};

struct bpf_perf_event_data {
	struct saved_regs regs;
	__u64 sample_period;
};

#define PF_EXITING 0x4
#define PF_KTHREAD 0x200000
#define READ_IMPLIES_EXEC 0x400000
#define TS_COMPAT 0x2
#define VM_WRITE 0x2
#define VM_EXEC 0x4
#define VM_GROWSDOWN 0x100
#define VM_HUGETLB 0x400000
#define USER32_CS 0x23
#define KERNEL_STACK_SIZE 16384
#define OVERLAYFS_SUPER_MAGIC 0x794c7630
#define MNT_NS_INTERNAL ((void *)-22)
#define RWSEM_WRITER_LOCKED 0x1
#define USER_END 0x00fffffffffff000ULL
#define IS_ERROR(value) ((__u64)(value) >= (__u64)-4095)

/* One entry of a struct pid's `numbers`. */
struct pid_number {
	int nr;
	void *ns;
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

typedef struct {
	int counter;
} atomic_t;

typedef struct {
	long long counter;
} atomic64_t;

struct vm_unmapped_area_info {
	unsigned long length;
};

struct hlist_node {
	struct hlist_node *next;
};

struct hlist_head {
	struct hlist_node *first;
};

struct rb_node {
	struct rb_node *rb_right, *rb_left;
};

struct rb_root {
	struct rb_node *rb_node;
};

struct maple_tree {
	void *ma_root;
};

struct rw_semaphore {
	atomic64_t count;
};

/* With PREEMPT_RT a writer makes `readers` positive. 5.15 moved it into a struct of its own. */
struct rw_semaphore___rt_5_10 {
	atomic_t readers;
};

struct rwbase_rt {
	atomic_t readers;
};

struct rw_semaphore___rt {
	struct rwbase_rt rwbase;
};

struct timespec64 {
	long long tv_sec;
	long tv_nsec;
};

struct super_block {
	__u32 s_dev;
	unsigned long s_magic;
};

struct inode {
	struct super_block *i_sb;
	unsigned long i_ino;
	unsigned int i_nlink;
	long long i_size;
	__u32 i_generation;
	long long i_mtime_sec, i_ctime_sec; /* since 6.11 */
	__u32 i_mtime_nsec, i_ctime_nsec;
};

struct inode___6_7 {
	struct timespec64 __i_mtime, __i_ctime; /* the second since 6.6 */
};

struct inode___5_10 {
	struct timespec64 i_mtime, i_ctime;
};

struct qstr {
	const unsigned char *name;
};

struct dentry {
	struct dentry *d_parent;
	struct qstr d_name;
	struct super_block *d_sb;
};

struct vfsmount {
	struct dentry *mnt_root;
	struct super_block *mnt_sb;
};

struct ns_common {
	unsigned int inum;
};

struct mnt_namespace {
	struct ns_common ns;
};

struct mount {
	struct mount *mnt_parent;
	struct dentry *mnt_mountpoint;
	struct vfsmount mnt;
	struct mnt_namespace *mnt_ns;
};

struct path {
	struct vfsmount *mnt;
	struct dentry *dentry;
};

struct file {
	struct path f_path;
	struct inode *f_inode;
};

struct backing_file {
	struct path user_path; /* since 6.7 */
};

struct fdtable {
	struct file **fd;
};

struct files_struct {
	struct fdtable *fdt;
};

struct fs_struct {
	struct path root;
};

struct vm_special_mapping {
	const char *name;
};

struct vm_area_struct {
	unsigned long vm_start, vm_end, vm_flags, vm_pgoff;
	struct mm_struct *vm_mm;
	const struct vm_operations_struct *vm_ops;
	struct file *vm_file;
	void *vm_private_data;
	struct vm_area_struct *vm_next, *vm_prev; /* before 6.1 */
	struct rb_node vm_rb;
};

struct vdso_image {
	void *data;
	unsigned long size;
};

typedef struct {
	__u64 ctx_id;
	void *vdso;
	const struct vdso_image *vdso_image;
} mm_context_t;

struct mm_struct {
	struct maple_tree mm_mt; /* since 6.1 */
	struct rb_root mm_rb; /* before */
	struct rw_semaphore mmap_lock;
	atomic_t mm_users;
	int map_count;
	unsigned long exec_vm, brk, start_brk, start_stack, arg_start, arg_end;
	unsigned long saved_auxv[2];
	mm_context_t context;
};

struct upid {
	int nr;
};

struct pid {
	unsigned int level;
	struct hlist_head tasks[1];
	struct upid numbers[1];
};

struct proc_inode {
	struct pid *pid;
	struct inode vfs_inode;
};

struct thread_info {
	__u32 status;
};

struct thread_struct {
	unsigned long fsbase;
};

struct kernfs_node {
	__u64 id;
};

struct cgroup {
	struct kernfs_node *kn;
};

struct css_set {
	struct cgroup *dfl_cgrp;
};

struct cfs_rq {
	int throttle_count;
	__u64 throttled_clock_pelt_time;
};

struct sched_entity {
	struct cfs_rq *cfs_rq;
	__u64 sum_exec_runtime;
};

struct sched_info {
	unsigned long long run_delay;
};

struct task_struct {
	struct thread_info thread_info;
	unsigned int __state; /* since 5.14 */
	int on_cpu, wake_cpu;
	unsigned long nvcsw, nivcsw;
	struct sched_entity se;
	struct sched_info sched_info; /* with CONFIG_SCHED_INFO */
	struct css_set *cgroups;
	void *stack;
	unsigned int flags;
	struct mm_struct *mm;
	unsigned int personality;
	unsigned int in_execve : 1;
	int pid, tgid;
	struct task_struct *real_parent, *group_leader;
	struct pid *thread_pid;
	struct hlist_node pid_links[1];
	char comm[16];
	struct fs_struct *fs;
	struct files_struct *files;
	unsigned long sas_ss_sp, sas_ss_size;
	struct thread_struct thread;
};

struct task_struct___5_10 {
	long state;
};

struct bpf_iter_meta {
	struct seq_file *seq;
};

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};

struct module {
	char name[56];
};

struct linux_binprm {
	const char *filename;
};

#pragma clang attribute pop

#ifdef DIRECT_READS
extern void *bpf_rdonly_cast(const void *address, __u32 type) __ksym;

/*
 * A plain load, which gives 0 where the helper would fail, in a fraction of its time. Any struct
 * that starts with a number will do for the cast: the verifier then takes no result for a pointer.
 */
static __always_inline void read_kernel(void *to, __u32 size, const void *from)
{
	if (size != 1 && size != 2 && size != 4 && size != 8) {
		bpf_probe_read_kernel(to, size, from);
		return;
	}
	const volatile void *place =
		bpf_rdonly_cast(from, bpf_core_type_id_kernel(struct timespec64));
	__u64 value = size == 8	  ? *(const volatile __u64 *)place
		      : size == 4 ? *(const volatile __u32 *)place
		      : size == 2 ? *(const volatile __u16 *)place
				  : *(const volatile __u8 *)place;

	__builtin_memcpy(to, &value, size);
}

#undef bpf_core_read
#define bpf_core_read(to, size, from) \
	read_kernel(to, size, (const void *)__builtin_preserve_access_index(from))
#else
#define DIRECT_READS 0
#define read_kernel bpf_probe_read_kernel
#endif

/* Follows fields from a kernel pointer. Evaluated apart, `from` may mention our own structs. */
#define READ(from, ...)                            \
	({                                         \
		typeof(from) from_ = (from);       \
		BPF_CORE_READ(from_, __VA_ARGS__); \
	})

/* The struct that holds `*pointer` as its `field`. */
#define CORE_CONTAINER(pointer, type, field) \
	((type *)((char *)(pointer)-bpf_core_field_offset(type, field)))

static __always_inline __u64 read_word(const void *address)
{
	__u64 word = 0;

	read_kernel(&word, sizeof(word), address);
	return word;
}

static __always_inline struct task_struct *current_task(void)
{
	return (struct task_struct *)bpf_get_current_task();
}

static __always_inline bool is_write_locked(const struct rw_semaphore *lock)
{
	const struct rw_semaphore___rt *rt = (const void *)lock;

	if (bpf_core_field_exists(lock->count))
		return READ(lock, count.counter) & RWSEM_WRITER_LOCKED;
	if (bpf_core_field_exists(rt->rwbase))
		return READ(rt, rwbase.readers.counter) >= 0;
	return READ((const struct rw_semaphore___rt_5_10 *)lock, readers.counter) >= 0;
}

/* The compiler must not carry what it knows about `value` past a check meant for the verifier. */
#define OPAQUE(value) asm volatile("" : "+r"(value))

static __always_inline __u64 read_user_word(__u64 address)
{
	__u64 word = 0;

	bpf_probe_read_user(&word, sizeof(word), (void *)address);
	return word;
}
