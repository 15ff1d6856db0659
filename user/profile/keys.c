#include "profile/keys.h"

#include <string.h>

const char *key__name(enum key key)
{
	static const char *const names[KEY_COUNT] = {
		[KEY_COMM] = "comm",
		[KEY_PID] = "pid",
		[KEY_TID] = "tid",
		[KEY_DSO] = "dso",
		[KEY_SYM] = "sym",
		[KEY_CGROUP] = "cgroup",
		[KEY_CPU] = "cpu",
		[KEY_SRCLINE] = "srcline",
		[KEY_NAMESPACE] = "namespace",
		[KEY_POD] = "pod",
		[KEY_CONTAINER] = "container",
	};

	return names[key];
}

bool key__parse(const char *name, enum key *key)
{
	for (int i = 0; i < KEY_COUNT; i++) {
		if (!strcmp(name, key__name(i)) || (i == KEY_SYM && !strcmp(name, "symbol"))) {
			*key = i;
			return true;
		}
	}
	return false;
}

bool key__is_number(enum key key)
{
	return key == KEY_PID || key == KEY_TID || key == KEY_CPU;
}

bool keys__has(const struct keys *keys, enum key key)
{
	for (size_t i = 0; i < keys->count; i++)
		if (keys->items[i] == key)
			return true;
	return false;
}
