#include "runtime/beam/beam.h"
#include "runtime/go/go.h"
#include "runtime/hotspot/hotspot.h"
#include "runtime/luajit/luajit.h"
#include "runtime/php/php.h"
#include "runtime/python/python.h"
#include "runtime/ruby/ruby.h"
#include "runtime/v8/v8.h"

const struct runtime *const all_runtimes[] = {
	&beam_runtime,	 &go_runtime,  &hotspot_runtime,
	&luajit_runtime, &php_runtime, &python_runtime,
	&ruby_runtime,	 &v8_runtime,  NULL,
};

struct unwind_helpers runtimes__unwind_helpers(const struct runtime *const *runtimes)
{
	struct unwind_helpers helpers = { 0 };

	for (size_t i = 0; runtimes[i]; i++) {
		if (runtimes[i]->unwind)
			helpers.items[helpers.count++] = runtimes[i]->unwind;
	}
	return helpers;
}

const struct runtime *runtimes__of_file(const struct runtime *const *runtimes, const char *path)
{
	const char *name = basename(path);

	name += strncmp(name, "lib", strlen("lib")) ? 0 : strlen("lib");
	for (; *runtimes; runtimes++) {
		const struct interpreter_module *module = (*runtimes)->interpreter;

		if (module && !strncmp(name, module->file_name, strlen(module->file_name)))
			break;
	}
	return *runtimes;
}

void runtimes__note_mapping(const struct runtime *const *runtimes, const struct mapping *mapping,
			    struct jit *jit, const struct jit_sample *process,
			    struct interpreter_tables *tables)
{
	const struct runtime *runtime = runtimes__of_file(runtimes, mapping->file->path);

	if (runtime)
		interpreter__announce(runtime->interpreter, tables, process->space->id, mapping);
	for (; *runtimes; runtimes++) {
		if ((*runtimes)->note_mapping)
			(*runtimes)->note_mapping(mapping, jit, process, tables);
	}
}

uint64_t runtimes__generation(const struct runtime *const *runtimes, struct cursor sections)
{
	uint64_t generation = 0;

	for (; sections.size && *runtimes && !generation; runtimes++)
		generation = (*runtimes)->generation ? (*runtimes)->generation(sections) : 0;
	return generation;
}
