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
	*code = (struct jit_code){ found->blob.name, found->blob.start, found->blob.frame };
	return true;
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
			free(entry->blob.name);
	}
	known->blobs.count = kept;
	known->checked_ns = now;
}

/* When other code was known at its addresses, the moment of the change is not. */
static void add_blob(struct jvm_code *known, const struct jvm_blob *blob, uint64_t time_ns)
{
	size_t first = first_ending_after(known, blob->start), end = first;
	uint64_t now = monotonic_ns();
	struct known_blob entry = { *blob, now - min_u64(now, JVM_MAX_DELAY_NS), now, time_ns };

	vec_reserve(&known->blobs, known->blobs.count + 1);
	struct known_blob *items = known->blobs.items;

	for (; end < known->blobs.count && items[end].blob.start < blob->end; end++) {
		free(items[end].blob.name);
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
	if (known->blobs.count < JVM_MAX_BLOBS && jvm__read_blob(known->jvm, address, &blob))
		add_blob(known, &blob, time_ns);
	else
		known->has_gone = !jvm__is_alive(known->jvm);
}

void jvm_code__clear(struct jvm_code *known)
{
	vec_for_each(entry, &known->blobs)
		free(entry->blob.name);
	vec_free(&known->blobs);
	jvm__free(MOVE(known->jvm));
}
