#include "system/container_names.h"

#include <string.h>

#include "base/text.h"

/* How Kubernetes generates a pod's name: a base of at most 58 characters, and five random ones. */
#define GENERATED_LENGTH 63
#define RANDOM_LENGTH 5
#define RANDOM_LETTERS "bcdfghjklmnpqrstvwxz2456789"
/* A ReplicaSet's hash is a 32-bit number in decimal, with its digits replaced by these. */
#define HASH_LETTERS "456789bcdf"
#define HASH_MIN_LENGTH 6
#define HASH_MAX_LENGTH 10

char *container_names__pack(const struct container_names *names)
{
	if (!container_names__known(names))
		return xstrdup("");
	return xasprintf("%s\t%s\t%s\t%s\t%s\t%s", names->runtime, names->name, names->image,
			 names->namespace, names->pod, names->group);
}

static const char *take_field(const char *text, char *field, size_t size)
{
	size_t length = strcspn(text, "\t");

	memcpy(field, text, min_u64(length, size - 1));
	text_sanitize(field);
	return text + length + !!text[length];
}

struct container_names container_names__unpack(const char *text)
{
	struct container_names names = { 0 };

	text = take_field(text ?: "", names.runtime, sizeof(names.runtime));
	text = take_field(text, names.name, sizeof(names.name));
	text = take_field(text, names.image, sizeof(names.image));
	text = take_field(text, names.namespace, sizeof(names.namespace));
	text = take_field(text, names.pod, sizeof(names.pod));
	take_field(text, names.group, sizeof(names.group));
	return names;
}

/* Cuts the name at its last dash, if so many of these letters follow and nothing else. */
static bool drop_last_word(char *name, const char *letters, size_t min_length, size_t max_length)
{
	char *dash = strrchr(name, '-');
	size_t length = dash ? strspn(dash + 1, letters) : 0;

	if (!dash || dash == name || dash[1 + length] || length < min_length || length > max_length)
		return false;
	*dash = 0;
	return true;
}

static bool drop_number(char *name)
{
	return drop_last_word(name, "0123456789", 1, GENERATED_LENGTH);
}

/* In a name of full length the base may have been cut anywhere, as within the hash. */
static bool drop_cut_ending(char *name)
{
	char *ending = name + GENERATED_LENGTH - RANDOM_LENGTH;

	if (strlen(name) != GENERATED_LENGTH || ending[-1] == '-' ||
	    strspn(ending, RANDOM_LETTERS) != RANDOM_LENGTH)
		return false;
	*ending = 0;
	if (!drop_last_word(name, HASH_LETTERS, 1, HASH_MAX_LENGTH))
		drop_number(name);
	return true;
}

/*
 * The node does not know a pod's owner, but each controller's names have their form:
 *
 *   Deployment      NAME-HASH-RANDOM           StatefulSet   NAME-ORDINAL
 *   DaemonSet, Job  NAME[-INDEX]-RANDOM        static pod    NAME-NODE, and a uid without dashes
 *   CronJob         NAME-MINUTE[-INDEX]-RANDOM
 */
static char *workload_of(const struct container_names *names, const char *pod_uid)
{
	char *name = xstrdup(names->pod);
	size_t length = strlen(names->name);

	if (*pod_uid && !strchr(pod_uid, '-')) {
		if (length && !strncmp(name, names->name, length) && name[length] == '-')
			name[length] = 0;
	} else if (drop_last_word(name, RANDOM_LETTERS, RANDOM_LENGTH, RANDOM_LENGTH)) {
		if (!drop_last_word(name, HASH_LETTERS, HASH_MIN_LENGTH, HASH_MAX_LENGTH) &&
		    drop_number(name))
			drop_last_word(name, "0123456789", 8, 8);
	} else if (!drop_cut_ending(name)) {
		drop_number(name);
	}
	return name;
}

static char *spell(const struct container_names *names, const char *pod, const char *name)
{
	if (*pod)
		return xasprintf("%s/%s%s%s", names->namespace, pod, *names->name ? "/" : "",
				 names->name);
	return *name ? xasprintf("%s:%s", names->runtime, name) : NULL;
}

char *container_names__label(const struct container_names *names)
{
	return spell(names, names->pod, names->name);
}

char *container_names__service(const struct container_names *names, const char *pod_uid)
{
	AUTO(free) char *workload = workload_of(names, pod_uid);

	return spell(names, workload, *names->group ? names->group : names->name);
}

/* What follows `WORD` and the separator, or NULL. */
static const char *after_word(const char *text, const char *word, char separator)
{
	size_t length = strlen(word);

	return length && !strncmp(text, word, length) && text[length] == separator
		       ? text + length + 1
		       : NULL;
}

static bool is_pod(const struct container_names *names, const char *workload, const char *pattern)
{
	return pattern && (!strcmp(pattern, names->pod) || !strcmp(pattern, workload));
}

bool container_names__match_pod(const struct container_names *names, const char *pod_uid,
				const char *pattern)
{
	if (!*names->pod)
		return false;
	AUTO(free) char *workload = workload_of(names, pod_uid);

	return is_pod(names, workload, pattern) ||
	       is_pod(names, workload, after_word(pattern, names->namespace, '/'));
}

bool container_names__match_container(const struct container_names *names, const char *pod_uid,
				      const char *pattern)
{
	const char *slash = strrchr(pattern, '/');

	if (!*names->name)
		return false;
	if (*names->pod && slash) {
		AUTO(free) char *pod = xstrndup(pattern, slash - pattern);

		return !strcmp(slash + 1, names->name) &&
		       container_names__match_pod(names, pod_uid, pod);
	}
	pattern = after_word(pattern, names->runtime, ':') ?: pattern;
	return !strcmp(pattern, names->name) || (*pattern && !strcmp(pattern, names->group));
}

bool container_names__match(const struct container_names *names, const char *pod_uid,
			    const char *pattern)
{
	return (*names->namespace && !strcmp(pattern, names->namespace)) ||
	       container_names__match_pod(names, pod_uid, pattern) ||
	       container_names__match_container(names, pod_uid, pattern);
}
