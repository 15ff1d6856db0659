#include "capture/programs.h"

#include <fcntl.h>
#include <linux/btf.h>
#include <unistd.h>

#include "base/util.h"
#include "direct.skel.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"
#define MAX_BTF_STRINGS (64 * MIB)

#define SAME_PLACE(field) \
	(offsetof(struct producer_bpf__bss, field) == offsetof(struct direct_bpf__bss, field))
_Static_assert(SAME_PLACE(epoch_base) && SAME_PLACE(vdso_page) && SAME_PLACE(blocked_since_ns) &&
		       SAME_PLACE(last_pass),
	       "one skeleton serves both builds");

/* A search of the names alone takes a tenth of the time that parsing the types would. */
struct kernel_offers programs__kernel_offers(void)
{
	static const char cast[] = "\0bpf_rdonly_cast", lock[] = "\0btf_trace_mmap_lock_released";
	static const char session[] = "\0BPF_TRACE_UPROBE_SESSION";
	AUTO(close) int fd = open(KERNEL_BTF, O_RDONLY | O_CLOEXEC);
	struct btf_header header;
	size_t size = 0;

	if (read(fd, &header, sizeof(header)) != sizeof(header) || header.str_len > MAX_BTF_STRINGS)
		return (struct kernel_offers){ 0 };
	AUTO(free) char *names = xmalloc(header.str_len);

	for (ssize_t got; (got = pread(fd, names + size, header.str_len - size,
				       (off_t)header.hdr_len + header.str_off + (off_t)size)) > 0;)
		size += got;
	return (struct kernel_offers){ memmem(names, size, cast, sizeof(cast)),
				       memmem(names, size, lock, sizeof(lock)),
				       memmem(names, size, session, sizeof(session)) };
}

struct producer_bpf *programs__open(bool direct_reads)
{
	/* Or else libbpf seeks each type that the kernel lacks in every module, as only root may.
	 */
	LIBBPF_OPTS(bpf_object_open_opts, opening, .btf_custom_path = KERNEL_BTF);
	struct producer_bpf *bpf = xcalloc(1, sizeof(*bpf));
	int err = producer_bpf__create_skeleton(bpf);

	if (!err && direct_reads)
		bpf->skeleton->data = (void *)direct_bpf__elf_bytes(&bpf->skeleton->data_sz);
	err = err ?: bpf_object__open_skeleton(bpf->skeleton, &opening);
	if (!err)
		return bpf;
	producer_bpf__destroy(bpf);
	errno = -err;
	return NULL;
}
