#include "perfdata/kernel_names.h"

#include <errno.h>
#include <fcntl.h>

#include "base/log.h"
#include "store/build_id.h"
#include "store/identity.h"

#define MAX_MODULE_SEARCHES 2048

static bool read_path(struct kallsyms_text *lines, const char *path)
{
	AUTO(close) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	return fd >= 0 && kallsyms_text__read(lines, fd);
}

/* KASLR moves the whole kernel by one distance, which the reference symbol gives. */
static bool adopt(const struct kernel_names *names, struct kernel_part *kernel,
		  const struct kallsyms_text *lines)
{
	uint64_t listed = names->reference ? kallsyms_text__address(lines, names->reference) : 0;

	if (names->reference && !listed)
		return false;
	AUTO(kallsyms__free) struct kallsyms *table = kallsyms_text__parse(lines, NULL);

	if (kallsyms__is_hidden(table))
		return false;
	kernel->shift = names->reference_address - listed;
	kernel->table = MOVE(table);
	return true;
}

static bool adopt_kallsyms(struct kernel_names *names, struct kernel_part *kernel,
			   struct kallsyms_text *lines)
{
	if (!adopt(names, kernel, lines))
		return false;
	names->kallsyms = *lines;
	*lines = (struct kallsyms_text){ 0 };
	return true;
}

static bool from_named_kallsyms(struct kernel_names *names, struct kernel_part *kernel,
				const char *path)
{
	AUTO(kallsyms_text__release) struct kallsyms_text lines = { 0 };
	struct build_id ours = kernel_build_id(NULL);

	if (!strcmp(path, "/proc/kallsyms") && kernel->build_id.size && ours.size &&
	    !build_id__matches(&kernel->build_id, &ours))
		log_warning("%s is not of the recorded kernel, whose build-id is %s", path,
			    build_id__format(&kernel->build_id).text);
	else if (!read_path(&lines, path))
		log_warning("cannot read %s: %s", path, strerror(errno ?: EFBIG));
	else if (!adopt_kallsyms(names, kernel, &lines))
		log_warning("%s does not list the kernel's addresses; copy /proc/kallsyms as root",
			    path);
	return kernel->table;
}

static bool from_vmlinux(struct kernel_names *names, struct kernel_part *kernel, int fd)
{
	AUTO(kallsyms_text__release) struct kallsyms_text lines = { 0 };

	return fd >= 0 && origin__runs(names->header, fd) &&
	       kallsyms_text__from_elf(&lines, fd, NULL, 0) && adopt(names, kernel, &lines);
}

static bool from_named_vmlinux(struct kernel_names *names, struct kernel_part *kernel,
			       const char *path)
{
	AUTO(close) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	struct identity identity;

	if (fd < 0)
		log_warning("cannot read %s: %s", path, strerror(errno));
	else if (identity__read(fd, &identity))
		log_warning("%s is not an ELF file; give the vmlinux, not the vmlinuz", path);
	else if (kernel->build_id.size && !build_id__matches(&kernel->build_id, &identity.build_id))
		log_warning("%s is not the recorded kernel, whose build-id is %s", path,
			    build_id__format(&kernel->build_id).text);
	else if (!from_vmlinux(names, kernel, fd))
		log_warning("%s has no symbols of the recorded kernel", path);
	return kernel->table;
}

static int find(const struct kernel_names *names, const struct kernel_part *part,
		enum wanted_kind kind)
{
	return finder__open(names->finder,
			    &(struct wanted_file){ kind, part->path, part->build_id,
						   .reference = names->reference,
						   .reference_address = names->reference_address });
}

static bool is_unmoved(const struct kernel_names *names, const struct kallsyms_text *lines)
{
	return names->reference &&
	       kallsyms_text__address(lines, names->reference) == names->reference_address;
}

/* Pipes and compressed files have no build-ids. The kernel's exact extent then stands in for one.
 */
static bool has_same_extent(const struct kernel_names *names, const struct kernel_part *kernel,
			    const struct kallsyms_text *lines)
{
	return is_unmoved(names, lines) &&
	       (kallsyms_text__address(lines, "_etext") == kernel->end ||
		kallsyms_text__address(lines, "_edata") == kernel->end);
}

static bool from_this_machine(struct kernel_names *names, struct kernel_part *kernel)
{
	AUTO(kallsyms_text__release) struct kallsyms_text running = { 0 }, saved = { 0 };
	struct build_id ours = kernel_build_id(NULL);

	if (!kernel->build_id.size)
		return !names->guest && origin__may_be_this_boot(names->header) &&
		       read_path(&running, "/proc/kallsyms") &&
		       has_same_extent(names, kernel, &running) &&
		       adopt_kallsyms(names, kernel, &running);
	names->is_running = !names->guest && build_id__matches(&kernel->build_id, &ours) &&
			    read_path(&running, "/proc/kallsyms");
	/* Only a list from the recorded boot also names the modules. */
	if (names->is_running && is_unmoved(names, &running))
		return adopt_kallsyms(names, kernel, &running);
	AUTO(close) int list = find(names, kernel, WANT_KALLSYMS);

	if (list >= 0 && kallsyms_text__read(&saved, list) && adopt_kallsyms(names, kernel, &saved))
		return true;
	if (names->is_running && adopt_kallsyms(names, kernel, &running))
		return true;
	AUTO(close) int image = find(names, kernel, WANT_DEBUG);

	return from_vmlinux(names, kernel, image);
}

void kernel_names__find_kernel(struct kernel_names *names, struct kernel_part *kernel)
{
	const struct search_options *options = finder__options(names->finder);
	const char *kallsyms = names->guest ? options->guest_kallsyms : options->kallsyms;
	const char *vmlinux = names->guest ? options->guest_vmlinux : options->vmlinux;
	const char *prefix = names->guest ? "guest" : "";

	kernel->searched = true;
	if ((kallsyms && from_named_kallsyms(names, kernel, kallsyms)) ||
	    (vmlinux && from_named_vmlinux(names, kernel, vmlinux)) ||
	    (names->reference && from_this_machine(names, kernel)))
		return;
	bool hidden = !names->guest && (!names->reference || names->is_running);

	kernel->why = hidden ? MISS_KERNEL_HIDDEN : MISS_FILE_GONE;
	if (names->is_running)
		log_warning(
			"no names for the kernel: /proc/kallsyms gives no addresses; use sudo, and `sysctl kernel.kptr_restrict=1`");
	else if (hidden)
		log_warning(
			"no names for the kernel: its address was hidden from perf; give --kallsyms from the same boot");
	else
		log_warning(
			"no names for %s: the recorded build is not here; give --%skallsyms or --%svmlinux, or use `truestack cache import` with the tarball of `perf archive`",
			kernel->name, prefix, prefix);
}

static bool from_module_file(const struct kernel_names *names, struct kernel_part *module)
{
	AUTO(kallsyms_text__release) struct kallsyms_text lines = { 0 };

	if (!module->build_id.size)
		return false;
	AUTO(close) int fd = find(names, module, WANT_BINARY);

	if (fd == -ESTALE)
		module->why = MISS_FILE_CHANGED;
	if (fd < 0 || !kallsyms_text__from_elf(&lines, fd, module->name, module->start)) {
		close_auto(&fd);
		fd = find(names, module, WANT_DEBUG);
		if (fd < 0 || !kallsyms_text__from_elf(&lines, fd, module->name, module->start))
			return false;
	}
	module->table = kallsyms_text__parse(&lines, module->name);
	return true;
}

static bool from_kallsyms(const struct kallsyms_text *kallsyms, struct kernel_part *module,
			  bool may_move)
{
	AUTO(kallsyms_text__release) struct kallsyms_text own = { 0 };
	uint64_t start, end;

	kallsyms_text__extract(&own, kallsyms, module->name);
	if (!kallsyms_text__code_pages(&own, &start, &end) || (start != module->start && !may_move))
		return false;
	module->shift = module->start - start;
	module->table = kallsyms_text__parse(&own, module->name);
	return true;
}

void kernel_names__find_module(struct kernel_names *names, const struct kernel_part *kernel,
			       struct kernel_part *module)
{
	AUTO(kallsyms_text__release) struct kallsyms_text running = { 0 };
	AUTO(free) char *bare = xstrndup(module->name + 1, strcspn(module->name + 1, "]/"));
	struct build_id loaded = names->is_running ? kernel_build_id(bare) : (struct build_id){ 0 };
	bool comparable = loaded.size && module->build_id.size;

	module->searched = true;
	module->why = MISS_FILE_GONE;
	if (++names->module_searches > MAX_MODULE_SEARCHES || from_module_file(names, module))
		return;
	if (comparable && build_id__matches(&module->build_id, &loaded) &&
	    read_path(&running, "/proc/kallsyms") && from_kallsyms(&running, module, true))
		return;
	/* A module that was rebuilt and loaded again may well be at its old address. */
	if (!comparable && !kernel->shift && from_kallsyms(&names->kallsyms, module, false))
		return;
	if (kernel->table)
		log_warning("no names for %s: the recorded build of %s is not here", module->name,
			    module->path);
}

void kernel_names__release(struct kernel_names *names)
{
	free(names->reference);
	vec_free(&names->kallsyms);
}
