#include "system/container_config.h"

#include <json-c/json.h>
#include <string.h>

#include "base/text.h"

#define KUBERNETES_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789.-"
#define NAME_LETTERS KUBERNETES_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define IMAGE_LETTERS NAME_LETTERS "/:@[]"
#define MAX_WORDS 6
#define MAX_TREE_SIZE (8 * MIB)

DEFINE_AUTO(json_object_put, json_object)
DEFINE_AUTO(json_tokener_free, json_tokener)

/* At most so much memory goes to the text's values, beside their characters. */
static size_t tree_size(const char *text, size_t size)
{
	size_t bytes = 0;

	for (size_t i = 0; i < size; i++)
		bytes += text[i] == '{' ? 900 : text[i] == '[' ? 450 : text[i] == ',' ? 200 : 0;
	return bytes;
}

/* NULL if it is malformed or too large, which the functions below take as empty. */
static json_object *parse(const char *text, size_t size)
{
	if (size > CONTAINER_CONFIG_MAX_SIZE || tree_size(text, size) > MAX_TREE_SIZE)
		return NULL;
	AUTO(json_tokener_free) json_tokener *tokener = json_tokener_new();
	size_t bom = bom_length(text, size);

	if (!tokener)
		out_of_memory();
	return json_tokener_parse_ex(tokener, text + bom, (int)(size - bom));
}

/* "" for anything but a string without NULs. */
static const char *text_of(json_object *value)
{
	const char *text =
		json_object_is_type(value, json_type_string) ? json_object_get_string(value) : "";

	return strlen(text) == (size_t)json_object_get_string_len(value) ? text : "";
}

static const char *member(const json_object *object, const char *key)
{
	return text_of(json_object_object_get(object, key));
}

static size_t length_of(const json_object *array)
{
	return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

/* A name that its runtime could not have given is left out whole. */
static bool copy(char *field, size_t size, const char *text, const char *letters)
{
	size_t length = strspn(text, letters);

	if (!length || text[length] || length >= size)
		return false;
	memcpy(field, text, length + 1);
	return true;
}

#define COPY(field, text, letters) copy(field, sizeof(field), text, letters)

/* Without a `container`, it is the pod's sandbox. A user cannot claim to run a pod. */
static bool set_pod(struct container_names *names, const struct container_path *where,
		    const char *namespace, const char *pod, const char *uid, const char *container)
{
	if (where->user || (*uid && *where->pod_uid && strcmp(uid, where->pod_uid)))
		return false;
	return COPY(names->namespace, namespace, KUBERNETES_LETTERS) &&
	       COPY(names->pod, pod, KUBERNETES_LETTERS) &&
	       (!container || COPY(names->name, container, KUBERNETES_LETTERS));
}

/* Splits at underscores, in place. Gives more than MAX_WORDS if there are more. */
static size_t split(char *text, const char *words[MAX_WORDS])
{
	size_t count = 0;

	while (text && count < MAX_WORDS)
		words[count++] = strsep(&text, "_");
	return count + !!text;
}

/* `k8s_CONTAINER_POD_NAMESPACE_UID_ATTEMPT`. A sandbox's CONTAINER is `POD`, or left out. */
static bool read_joined_name(const char *name, const struct container_path *where,
			     struct container_names *names)
{
	AUTO(free) char *text = xstrdup(name);
	const char *words[MAX_WORDS];
	size_t count = split(text, words);

	if ((count != 5 && count != 6) || strcmp(words[0], "k8s"))
		return false;
	return set_pod(names, where, words[count - 3], words[count - 4], words[count - 2],
		       count == 6 && strcmp(words[1], "POD") ? words[1] : NULL);
}

static bool read_containerd(const json_object *config, const struct container_path *where,
			    struct container_names *names)
{
	const json_object *notes = json_object_object_get(config, "annotations");
	const char *type = member(notes, "io.kubernetes.cri.container-type");

	if (!*type)
		return COPY(names->name, member(notes, "nerdctl/name"), NAME_LETTERS);
	COPY(names->image, member(notes, "io.kubernetes.cri.image-name"), IMAGE_LETTERS);
	return set_pod(names, where, member(notes, "io.kubernetes.cri.sandbox-namespace"),
		       member(notes, "io.kubernetes.cri.sandbox-name"),
		       member(notes, "io.kubernetes.cri.sandbox-uid"),
		       strcmp(type, "sandbox") ? member(notes, "io.kubernetes.cri.container-name")
					       : NULL);
}

/* The pod's own labels and annotations are in there too, and its author chooses those. */
static bool read_crio(const json_object *config, const struct container_path *where,
		      struct container_names *names)
{
	const json_object *notes = json_object_object_get(config, "annotations");

	COPY(names->image, member(notes, "io.kubernetes.cri-o.ImageName"), IMAGE_LETTERS);
	return read_joined_name(member(notes, "io.kubernetes.cri-o.Name"), where, names);
}

static bool read_docker(const json_object *container, const struct container_path *where,
			struct container_names *names)
{
	const json_object *config = json_object_object_get(container, "Config");
	const json_object *labels = json_object_object_get(config, "Labels");
	const char *name = member(container, "Name");
	const char *project = member(labels, "com.docker.compose.project");
	const char *service = member(labels, "com.docker.compose.service");
	const char *swarm = member(labels, "com.docker.swarm.service.name");

	if (strcmp(member(container, "ID"), where->id))
		return false;
	name += *name == '/';
	COPY(names->image, member(config, "Image"), IMAGE_LETTERS);
	if (*where->pod_uid)
		return read_joined_name(name, where, names);
	/* An image may have any of these labels too, and hands them on to all its containers. */
	if (*project && *service && *member(labels, "com.docker.compose.config-hash")) {
		AUTO(free) char *group = xasprintf("%s/%s", project, service);

		COPY(names->group, group, NAME_LETTERS "/");
	} else if (!strncmp(name, swarm, strlen(swarm)) && name[strlen(swarm)] == '.') {
		COPY(names->group, swarm, NAME_LETTERS);
	}
	return COPY(names->name, name, NAME_LETTERS);
}

static bool read_podman(const json_object *list, const struct container_path *where,
			struct container_names *names)
{
	for (size_t i = 0; i < length_of(list); i++) {
		const json_object *container = json_object_array_get_idx(list, i);

		if (strcmp(member(container, "id"), where->id))
			continue;
		const json_object *given = json_object_object_get(container, "names");
		const char *text = member(container, "metadata");
		AUTO(json_object_put) json_object *metadata = parse(text, strlen(text));

		COPY(names->image, member(metadata, "image-name"), IMAGE_LETTERS);
		return length_of(given) &&
		       COPY(names->name, text_of(json_object_array_get_idx(given, 0)),
			    NAME_LETTERS);
	}
	return false;
}

bool container_config__read(enum container_config kind, const char *text, size_t size,
			    const struct container_path *where, struct container_names *names)
{
	static const struct {
		const char *runtime;
		bool (*read)(const json_object *, const struct container_path *,
			     struct container_names *);
	} kinds[CONFIG_COUNT] = {
		[CONFIG_CONTAINERD] = { "containerd", read_containerd },
		[CONFIG_CRIO] = { "crio", read_crio },
		[CONFIG_DOCKER] = { "docker", read_docker },
		[CONFIG_PODMAN] = { "podman", read_podman },
	};
	AUTO(json_object_put) json_object *config = parse(text, size);
	struct container_names found = { 0 };

	if (!kinds[kind].read(config, where, &found))
		return false;
	COPY(found.runtime, kinds[kind].runtime, NAME_LETTERS);
	*names = found;
	return true;
}

bool container_config__read_log_link(const char *entry, const struct container_path *where,
				     struct container_names *names)
{
	AUTO(free) char *text = xstrdup(entry);
	char *id = strrchr(text, '-'), *suffix = id ? strrchr(id, '.') : NULL;
	struct container_names found = { 0 };
	const char *words[MAX_WORDS];

	if (!suffix || strcmp(suffix, ".log"))
		return false;
	*id++ = *suffix = 0;
	/* The kubelet cuts a long name short, and the id with it. */
	if (suffix - id < CONTAINER_SHORT_ID_LENGTH || strncmp(id, where->id, suffix - id) ||
	    split(text, words) != 3 || !set_pod(&found, where, words[1], words[0], "", words[2]))
		return false;
	*names = found;
	return true;
}

bool container_config__read_log_folder(const char *entry, const struct container_path *where,
				       struct container_names *names)
{
	AUTO(free) char *text = xstrdup(entry);
	struct container_names found = { 0 };
	const char *words[MAX_WORDS];

	if (!*where->pod_uid || split(text, words) != 3 || !*words[2] ||
	    !set_pod(&found, where, words[0], words[1], words[2], NULL))
		return false;
	*names = found;
	return true;
}

char *container_config__docker_root(const char *text, size_t size)
{
	AUTO(json_object_put) json_object *config = parse(text, size);
	const char *root = member(config, "data-root");

	return *root == '/' ? xstrdup(root) : NULL;
}
