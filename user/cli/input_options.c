#include "cli/input_options.h"

void input_options__release(struct input_options *options)
{
	vec_free(&options->paths);
}

bool is_input_option(int option)
{
	return option == 'i' || (option >= OPTION_SYMFS && option <= OPTION_NO_INLINE);
}

int input_options__parse(struct input_options *options, int option, char **argv)
{
	struct search_options *search = &options->search;
	const char **paths[] = { &search->symfs,	  &search->vmlinux,
				 &search->kallsyms,	  &search->guest_vmlinux,
				 &search->guest_kallsyms, &search->guest_modules };

	if (option == 'i')
		vec_push(&options->paths, optarg);
	else if (option == OPTION_NO_INLINE)
		options->no_inline = true;
	else
		*paths[option - OPTION_SYMFS] = optarg;
	return 0;
}
