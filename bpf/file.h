/* Describes a mapped file: its identity, and a path walked from its dentry. */
#pragma once

#include "scratch.h"

#define NS_PER_SEC 1000000000ULL
/* Since 6.13 the top bit of i_ctime_nsec says that the time has been looked at. */
#define NSEC_MASK 0x3fffffff

#define TIMESPEC_NS(inode, field) \
	(READ(inode, field.tv_sec) * NS_PER_SEC + READ(inode, field.tv_nsec))

static __always_inline void identify_file(const struct file *file, struct wire_file_id *id)
{
	struct inode *inode = READ(file, f_inode);
	struct inode___6_7 *middle = (void *)inode;
	struct inode___5_10 *old = (void *)inode;

	id->inode = READ(inode, i_ino);
	id->size = READ(inode, i_size);
	id->device = READ(inode, i_sb, s_dev);
	id->generation = READ(inode, i_generation);
	if (bpf_core_field_exists(inode->i_mtime_sec)) {
		id->mtime_ns = READ(inode, i_mtime_sec) * NS_PER_SEC + READ(inode, i_mtime_nsec);
		id->ctime_ns = READ(inode, i_ctime_sec) * NS_PER_SEC +
			       (READ(inode, i_ctime_nsec) & NSEC_MASK);
		return;
	}
	id->mtime_ns = bpf_core_field_exists(middle->__i_mtime) ? TIMESPEC_NS(middle, __i_mtime)
								: TIMESPEC_NS(old, i_mtime);
	id->ctime_ns = bpf_core_field_exists(middle->__i_ctime) ? TIMESPEC_NS(middle, __i_ctime)
								: TIMESPEC_NS(old, i_ctime);
}

static __always_inline struct mount *real_mount(const struct vfsmount *mount)
{
	return CORE_CONTAINER(mount, struct mount, mnt);
}

static __always_inline bool append_name(struct scratch *s, const void *name)
{
	__u64 length = s->walk.length;

	OPAQUE(length);
	if (length >= WIRE_TEXT_MAX)
		return false;
	long size = bpf_probe_read_kernel_str(s->mmap.text + length, WIRE_NAME_MAX, name);

	if (size <= 0)
		return false;
	s->walk.length += size;
	s->walk.depth++;
	return true;
}

/* One component or one mount outward. bpf_d_path is not allowed in these programs. */
__noinline int path_step(__u32 slot)
{
	struct scratch *s = scratch_at(slot);

	if (!s)
		return STEP_TORN;
	struct dentry *dentry = s->walk.dentry;
	struct vfsmount *mount = s->walk.mount;

	if (dentry == s->walk.root_dentry && mount == s->walk.root_mount)
		s->mmap.root_depth = s->walk.depth;
	if (dentry == READ(mount, mnt_root)) {
		struct mount *real = real_mount(mount), *parent = READ(real, mnt_parent);

		s->walk.dentry = READ(real, mnt_mountpoint);
		s->walk.mount = (void *)parent + bpf_core_field_offset(struct mount, mnt);
		return parent == real ? STEP_DONE : STEP_MORE;
	}
	s->walk.dentry = READ(dentry, d_parent);
	/* A memfd's dentry has a name and is its own parent. */
	if (s->walk.dentry == dentry && s->walk.depth)
		return STEP_DONE;
	if (!append_name(s, READ(dentry, d_name.name)))
		return STEP_TOO_LONG;
	return STEP_MORE;
}

__noinline int path_steps(__u32 slot)
{
	return REPEAT(16, path_step(slot));
}

/*
 * Since 6.7 a mapping on overlayfs holds the layer's file, with the user's path beside it. The flag
 * that says so has changed its value, so the path is recognised by its file system instead.
 */
static __always_inline void prefer_overlay_path(struct path_walk *walk, const struct file *file)
{
	struct backing_file *backing = (void *)file;
	struct mount *real = real_mount(walk->mount);

	if (!bpf_core_field_exists(backing->user_path) || READ(real, mnt_ns) != MNT_NS_INTERNAL)
		return;
	struct vfsmount *mount = READ(backing, user_path.mnt);
	struct dentry *dentry = READ(backing, user_path.dentry);
	struct super_block *super = READ(dentry, d_sb);

	if (READ(super, s_magic) == OVERLAYFS_SUPER_MAGIC && READ(mount, mnt_sb) == super) {
		walk->mount = mount;
		walk->dentry = dentry;
	}
}

/* Fills in the file's part of the slot's MMAP record, and returns the record's flags. */
__noinline int describe_file(__u32 slot, __u64 file_address)
{
	struct file *file = (struct file *)file_address;
	struct scratch *s = scratch_at(slot);

	if (!s)
		return 0;
	struct fs_struct *fs = READ((struct task_struct *)s->scan.task, fs);

	identify_file(file, &s->mmap.file);
	s->walk.dentry = READ(file, f_path.dentry);
	s->walk.mount = READ(file, f_path.mnt);
	s->walk.root_dentry = READ(fs, root.dentry);
	s->walk.root_mount = READ(fs, root.mnt);
	prefer_overlay_path(&s->walk, file);

	struct mount *real = real_mount(s->walk.mount);
	int flags = READ(file, f_inode, i_nlink) ? 0 : WIRE_UNLINKED;

	s->mmap.mount_ns = READ(real, mnt_ns, ns.inum);
	return REPEAT(16, path_steps(slot)) == STEP_DONE ? flags : flags | WIRE_PATH_CUT;
}
