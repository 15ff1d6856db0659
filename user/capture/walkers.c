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

/* The arrays keep the programs, and these their maps. */
static int load(struct producer_bpf *sampler, enum interpreter_kind kind)
{
	const struct wire_settings *settings = &sampler->rodata->settings;
	AUTO(bpf_object__close) struct bpf_object *walker = open_walker(kind);
	struct {
		const char *name;
		const struct bpf_map *array;
		bool is_wanted;
		struct bpf_program *program;
	} entries[] = {
		{ "tick_walkers_entry", sampler->maps.tick_walkers, true },
		{ "trace_walkers_entry", sampler->maps.trace_walkers, settings->staging_slots > 1 },
		{ "probe_walkers_entry", sampler->maps.probe_walkers, settings->has_probes },
		{ "heap_walkers_entry", sampler->maps.heap_walkers, settings->alloc_gap },
	};

	if (!walker)
		return -errno;
	for (size_t i = 0; i < ARRAY_SIZE(entries); i++) {
		entries[i].program = bpf_object__find_program_by_name(walker, entries[i].name);
		bpf_program__set_autoload(entries[i].program, entries[i].is_wanted);
	}
	bpf_program__set_expected_attach_type(
		entries[ARRAY_SIZE(entries) - 1].program,
		bpf_program__expected_attach_type(sampler->progs.on_heap_call));
	int err = share_maps(walker, sampler) ?: bpf_object__load(walker);

	for (size_t i = 0; !err && i < ARRAY_SIZE(entries); i++)
		if (entries[i].is_wanted)
			err = bpf_map_update_elem(
				bpf_map__fd(entries[i].array), &(uint32_t){ kind },
				&(int){ bpf_program__fd(entries[i].program) }, BPF_ANY);
	return err;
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
