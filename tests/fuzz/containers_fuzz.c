/* What names a container: a cgroup's path, the runtimes' and the kubelet's files, a recording. */
#include <stdlib.h>
#include <string.h>

#include "system/container_config.h"

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Names survive a recording as they are, and what is shown of them finds them again. */
static void check(const struct container_names *names, const struct container_path *where)
{
	AUTO(free) char *packed = container_names__pack(names);
	struct container_names again = container_names__unpack(packed);
	AUTO(free) char *label = container_names__label(names);
	AUTO(free) char *service = container_names__service(names, where->pod_uid);

	if (memcmp(names, &again, sizeof(again)) ||
	    !container_names__match(names, where->pod_uid, label) ||
	    !container_names__match(names, where->pod_uid, service))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static const char *const cgroups[] = {
		"/docker/" ID, "/kubepods/pod5f1c0e3a-7b2d-4c1e-9a55-0d6e8f7a9b10/" ID
	};
	AUTO(free) char *text = xstrndup((const char *)bytes, size);
	struct container_path where = container_path__parse(text);
	struct container_names names = container_names__unpack(text);

	if (where.length > strlen(text) || where.pod_length > strlen(text))
		abort();
	free(container_path__label(&where));
	free(container_names__service(&names, where.pod_uid));
	container_names__match(&names, where.pod_uid, text);
	free(container_config__docker_root((const char *)bytes, size));
	for (size_t i = 0; i < ARRAY_SIZE(cgroups); i++) {
		where = container_path__parse(cgroups[i]);
		for (enum container_config kind = 0; kind < CONFIG_COUNT; kind++)
			if (container_config__read(kind, (const char *)bytes, size, &where, &names))
				check(&names, &where);
		if (container_config__read_log_link(text, &where, &names) ||
		    container_config__read_log_folder(text, &where, &names))
			check(&names, &where);
	}
	return 0;
}
