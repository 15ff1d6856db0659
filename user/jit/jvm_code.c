#include "jit/jvm_code.h"

#define IN_USE_NS NS_PER_SEC
#define KEEP_NS (10 * NS_PER_SEC)

/* The first blob that ends after the address. */
static size_t first_ending_after(const struct jvm_code *known, uint64_t address)
{
	return vec_count_up_to(&known->blobs, blob.end, address);
}

static struct known_blob *blob_at(const struct jvm_code *known, uint64_t address)
{
	size_t at = first_ending_after(known, address);

	return at < known->blobs.count && known->blobs.items[at].blob.start <= address
		       ? &known->blobs.items[at]
		       : NULL;
}

bool jvm_code__find(struct jvm_code *known, uint64_t address, uint64_t time_ns,
		    struct jit_code *code)
{
	struct known_blob *found = blob_at(known, address);

	if (!found || time_ns < found->from_ns ||
	    time_ns > found->checked_ns + (known->has_gone ? JVM_MAX_AGE_NS : 0))
		return false;
	found->used_ns = time_ns;
	*code = (struct jit_code){ found->blob.name, found->blob.start, found->blob.frame,
				   &found->blob, jvm__version(known->jvm) };
	return true;
}

static size_t blob_memory(const struct jvm_blob *blob)
{
	return strlen(blob->name) + blob->scopes.points.capacity * sizeof(struct java_point) +
	       blob->scopes.scopes.capacity * sizeof(struct java_scope);
}

static void drop_blob(struct jvm_code *known, struct jvm_blob *blob)
{
	known->memory -= blob_memory(blob);
	jvm_blob__release(blob);
}

/* A JVM that keeps no count may have unloaded a class before each round of reading. */
static void note_unloading(struct jvm_code *known, bool is_new_round)
{
	uint64_t count = known->unloaded;

	if (jvm__count_unloaded(known->jvm, &count) ? count > known->unloaded : is_new_round) {
		known->unloaded = count;
		known->settled_ns = monotonic_ns();
	}
}

static void check(const struct jvm_code *known, struct known_blob *entry, uint64_t now)
{
	if (entry->checked_ns < now &&
	    jvm__read_identity(known->jvm, entry->blob.start) == entry->blob.identity)
		entry->checked_ns = now;
}

static void check_all(struct jvm_code *known, uint64_t time_ns, uint64_t now)
{
	size_t kept = 0;

	vec_for_each(entry, &known->blobs) {
		if (entry->used_ns + IN_USE_NS > time_ns)
			check(known, entry, now);
		if (entry->used_ns + KEEP_NS > time_ns)
			known->blobs.items[kept++] = *entry;
		else
			drop_blob(known, &entry->blob);
	}
	note_unloading(known, true);
	known->blobs.count = kept;
	known->checked_ns = now;
}

/* When other code was known at its addresses, the moment of the change is not. */
static void add_blob(struct jvm_code *known, const struct jvm_blob *blob, uint64_t time_ns)
{
	size_t first = first_ending_after(known, blob->start), end = first;
	uint64_t now = monotonic_ns();
	struct known_blob entry = { *blob, now - min_u64(now, JVM_MAX_DELAY_NS), now, time_ns };

	note_unloading(known, false);
	if (blob->method)
		entry.from_ns = max_u64(entry.from_ns, known->settled_ns);
	known->memory += blob_memory(blob);
	vec_reserve(&known->blobs, known->blobs.count + 1);
	struct known_blob *items = known->blobs.items;

	for (; end < known->blobs.count && items[end].blob.start < blob->end; end++) {
		drop_blob(known, &items[end].blob);
		entry.from_ns = now;
	}
	memmove(items + first + 1, items + end, (known->blobs.count - end) * sizeof(*items));
	items[first] = entry;
	known->blobs.count += first + 1 - end;
}

void jvm_code__read(struct jvm_code *known, uint64_t address, uint64_t time_ns)
{
	uint64_t now = monotonic_ns();
	struct jvm_blob blob;

	if (known->checked_ns < time_ns)
		check_all(known, time_ns, now);
	struct known_blob *entry = blob_at(known, address);

	if (entry)
		check(known, entry, now);
	if (entry && entry->checked_ns == now)
		return;
	if (known->blobs.count < JVM_MAX_BLOBS && known->memory < JVM_MAX_MEMORY &&
	    jvm__read_blob(known->jvm, address, &blob))
		add_blob(known, &blob, time_ns);
	else
		known->has_gone = !jvm__is_alive(known->jvm);
}

const struct known_method *jvm_code__method(const struct jvm_code *known, uint64_t address,
					    uint64_t time_ns)
{
	const struct known_method *found = u64map__get_pointer(&known->methods, address);

	if (!found || found->settled_ns != known->settled_ns)
		return NULL;
	/* What was read for an older sample may have been the remains of an unloaded method. */
	return found->seen_ns >= known->settled_ns || time_ns < known->settled_ns ? found : NULL;
}

static size_t method_memory(const struct java_method *method)
{
	return sizeof(struct known_method) + strlen(method->name) + strlen(method->file ?: "") +
	       method->lines.capacity * sizeof(struct java_line);
}

static void drop_method(struct jvm_code *known, struct known_method *entry)
{
	known->memory -= method_memory(&entry->method);
	java_method__release(&entry->method);
	free(entry);
}

static void drop_methods(struct jvm_code *known)
{
	u64map_for_each(entry, &known->methods)
		drop_method(known, entry->pointer);
	u64map__clear(&known->methods);
}

void jvm_code__read_method(struct jvm_code *known, uint64_t address, uint64_t time_ns)
{
	struct known_method found = { .settled_ns = known->settled_ns, .seen_ns = time_ns };

	if (known->methods.count == JVM_MAX_METHODS || known->memory >= JVM_MAX_MEMORY)
		drop_methods(known);
	if (!jvm__read_method(known->jvm, address, &found.method)) {
		known->has_gone = !jvm__is_alive(known->jvm);
		return;
	}
	struct known_method *old = u64map__get_pointer(&known->methods, address);
	bool is_same = old && old->method.code == found.method.code &&
		       !strcmp(old->method.name, found.method.name);

	note_unloading(known, false);
	found.serial = is_same ? old->serial : ++known->serials;
	found.from_ns = is_same ? old->from_ns : known->settled_ns;
	if (old)
		drop_method(known, old);
	known->memory += method_memory(&found.method);
	u64map__set_pointer(&known->methods, address, xmemdup(&found, sizeof(found)));
}

void jvm_code__clear(struct jvm_code *known)
{
	drop_methods(known);
	vec_for_each(entry, &known->blobs)
		drop_blob(known, &entry->blob);
	vec_free(&known->blobs);
	jvm__free(MOVE(known->jvm));
}
