#include "capture/walkers.h"

#include <bpf/bpf.h>

#include "base/log.h"
#include "walkers/php.skel.h"
#include "walkers/python.skel.h"
#include "walkers/ruby.skel.h"
#include "walkers/v8.skel.h"

DEFINE_AUTO(bpf_object__close, struct bpf_object)

static struct bpf_object *open_walker(enum interpreter_kind kind)
{
	const void *(*const objects[INTERPRETER_KINDS])(size_t *) = {
		[INTERPRETER_PYTHON] = python_bpf__elf_bytes,
		[INTERPRETER_PHP] = php_bpf__elf_bytes,
		[INTERPRETER_V8] = v8_bpf__elf_bytes,
		[INTERPRETER_RUBY] = ruby_bpf__elf_bytes,
	};
	size_t size;
	const void *bytes = objects[kind](&size);

	return bpf_object__open_mem(bytes, size, NULL);
}

/* The settings, and each map that the sampler has under the same name. */
static int share_maps(struct bpf_object *walker, const struct producer_bpf *sampler)
{
	const struct wire_settings *settings = &sampler->rodata->settings;
	struct bpf_map *map;
	int err = bpf_map__set_initial_value(bpf_object__find_map_by_name(walker, ".rodata"),
					     settings, sizeof(*settings));

	bpf_object__for_each_map(map, walker)
	{
		const struct bpf_map *own =
			bpf_object__find_map_by_name(sampler->obj, bpf_map__name(map));

		if (!err && own && !bpf_map__is_internal(map))
			err = bpf_map__reuse_fd(map, bpf_map__fd(own));
	}
	return err;
}

static int install(const struct bpf_program *program, const struct bpf_map *array, uint32_t kind)
{
	int fd = bpf_program__fd(program);

	return bpf_program__autoload(program)
		       ? bpf_map_update_elem(bpf_map__fd(array), &kind, &fd, BPF_ANY)
		       : 0;
}

/* The arrays keep the programs, and these their maps. */
static int load(struct producer_bpf *sampler, enum interpreter_kind kind)
{
	AUTO(bpf_object__close) struct bpf_object *walker = open_walker(kind);

	if (!walker)
		return -errno;
	struct bpf_program *tick = bpf_object__find_program_by_name(walker, "walk_tick");
	struct bpf_program *wait = bpf_object__find_program_by_name(walker, "walk_wait");

	bpf_program__set_autoload(wait, sampler->rodata->settings.wait_hz);
	return share_maps(walker, sampler)			   ?:
		       bpf_object__load(walker)			   ?:
		       install(tick, sampler->maps.tick_walkers, kind) ?:
		       install(wait, sampler->maps.wait_walkers, kind);
}

void walkers__load(struct producer_bpf *sampler, enum interpreter_kind kind)
{
	uint64_t start_ns = monotonic_ns();
	int err = load(sampler, kind);

	log_debug("loading walker %d took %.1f ms", kind,
		  (double)(monotonic_ns() - start_ns) / NS_PER_MS);
	if (err)
		log_warning(
			"the kernel refused the program that reads an interpreter's frames (%s), "
			"so its stacks stay native; TRUESTACK_DEBUG=1 shows why",
			strerror(-err));
}
