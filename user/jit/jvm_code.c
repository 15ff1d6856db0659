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

static void read_generation(struct jvm_code *known)
{
	uint64_t before_ns = monotonic_ns(), previous = known->generation.id;

	known->has_gone = !jvm__read_generation(known->jvm, &known->generation);
	if (known->has_gone)
		return;
	if (known->generation.id != previous)
		known->since_ns = known->generation.is_first ? 0 : monotonic_ns();
	known->until_ns = before_ns;
}

void jvm_code__start(struct jvm_code *known, struct jvm *jvm)
{
	known->jvm = jvm;
	if (jvm)
		read_generation(known);
}

/* A moment, with the part of its generation that matters, or 0 if that is not known. */
struct sighted {
	uint64_t time_ns, generation;
	bool is_current;
};

static struct sighted sighted(const struct jvm_code *known, struct jvm_moment moment, uint64_t part)
{
	if (!moment.generation && moment.time_ns >= known->since_ns &&
	    moment.time_ns <= known->until_ns)
		moment.generation = known->generation.id;
	uint64_t generation = moment.generation & part;

	return (struct sighted){ moment.time_ns, generation,
				 generation && generation == (known->generation.id & part) };
}

static struct sighted for_code(const struct jvm_code *known, struct jvm_moment moment)
{
	return sighted(known, moment, known->generation.code_bits);
}

/* `found` is NULL for one that has not been read. */
static struct sighted for_method(const struct jvm_code *known, const struct known_method *found,
				 struct jvm_moment moment)
{
	return sighted(known, moment,
		       found && found->method.is_replaced ? 0 : known->generation.method_bits);
}

/* What is proven for one sample has run in that sample's generation. */
static bool holds(struct jvm_proof *proof, struct sighted moment)
{
	if ((!moment.generation || moment.generation != proof->generation) &&
	    (moment.time_ns < proof->from_ns || moment.time_ns > proof->until_ns))
		return false;
	proof->from_ns = min_u64(proof->from_ns, moment.time_ns);
	if (moment.is_current)
		proof->generation = moment.generation;
	return true;
}

/* `proof` is NULL for what has not been read. Once a generation is over, one look is enough. */
static bool needs_read(const struct jvm_code *known, struct jvm_proof *proof, struct sighted moment)
{
	return known->jvm && !known->has_gone &&
	       (!proof ||
		(!holds(proof, moment) && (proof->until_ns < moment.time_ns || moment.is_current)));
}

/* For what was read after the sample, and before the generation was last read. */
static void prove(const struct jvm_code *known, struct jvm_proof *proof, struct sighted moment)
{
	if (!known->has_gone && moment.is_current)
		proof->generation = moment.generation;
}

bool jvm_code__needs_read(struct jvm_code *known, uint64_t address, struct jvm_moment moment)
{
	struct known_blob *found = blob_at(known, address);

	return needs_read(known, found ? &found->proof : NULL, for_code(known, moment)) &&
	       jvm__holds(known->jvm, address);
}

bool jvm_code__find(struct jvm_code *known, uint64_t address, struct jvm_moment moment,
		    struct jit_code *code)
{
	struct known_blob *found = blob_at(known, address);

	if (!found || !holds(&found->proof, for_code(known, moment)))
		return false;
	found->used_ns = moment.time_ns;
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

static bool is_still_there(const struct jvm_code *known, struct known_blob *entry)
{
	uint64_t now = monotonic_ns();

	if (jvm__read_identity(known->jvm, entry->blob.start) != entry->blob.identity)
		return false;
	entry->proof.until_ns = max_u64(entry->proof.until_ns, now);
	return true;
}

/* The sooner code from an earlier generation is looked at, the likelier it is to be there still. */
static void check_all(struct jvm_code *known, uint64_t time_ns)
{
	size_t kept = 0;

	read_generation(known);
	known->checked_ns = monotonic_ns();
	vec_for_each(entry, &known->blobs) {
		if (entry->used_ns + IN_USE_NS > time_ns &&
		    entry->proof.generation != known->generation.id)
			is_still_there(known, entry);
		if (entry->used_ns + KEEP_NS > time_ns)
			known->blobs.items[kept++] = *entry;
		else
			drop_blob(known, &entry->blob);
	}
	known->blobs.count = kept;
}

static struct jvm_proof seen_since(uint64_t before_ns)
{
	return (struct jvm_proof){ monotonic_ns(), before_ns };
}

/* In place of those that it overlaps. NULL if there is none, or no room. */
static struct known_blob *add_blob(struct jvm_code *known, uint64_t address, uint64_t time_ns)
{
	uint64_t before_ns = monotonic_ns();
	struct jvm_blob blob;

	if (known->blobs.count >= JVM_MAX_BLOBS || known->memory >= JVM_MAX_MEMORY ||
	    !jvm__read_blob(known->jvm, address, &blob))
		return NULL;
	size_t first = first_ending_after(known, blob.start), end = first;

	known->memory += blob_memory(&blob);
	vec_reserve(&known->blobs, known->blobs.count + 1);
	struct known_blob *items = known->blobs.items;

	for (; end < known->blobs.count && items[end].blob.start < blob.end; end++)
		drop_blob(known, &items[end].blob);
	memmove(items + first + 1, items + end, (known->blobs.count - end) * sizeof(*items));
	items[first] = (struct known_blob){ blob,
					    blob.is_permanent ? (struct jvm_proof){ 0, UINT64_MAX }
							      : seen_since(before_ns),
					    time_ns };
	known->blobs.count += first + 1 - end;
	return &items[first];
}

void jvm_code__read(struct jvm_code *known, uint64_t address, struct jvm_moment moment)
{
	if (known->checked_ns < moment.time_ns)
		check_all(known, moment.time_ns);
	if (!jvm_code__needs_read(known, address, moment))
		return;
	struct known_blob *entry = blob_at(known, address);

	if (!entry || !is_still_there(known, entry))
		entry = add_blob(known, address, moment.time_ns);
	read_generation(known);
	if (entry)
		prove(known, &entry->proof, for_code(known, moment));
}

bool jvm_code__needs_method(struct jvm_code *known, uint64_t address, struct jvm_moment moment)
{
	struct known_method *found = u64map__get_pointer(&known->methods, address);

	return needs_read(known, found ? &found->proof : NULL, for_method(known, found, moment));
}

const struct known_method *jvm_code__method(struct jvm_code *known, uint64_t address,
					    struct jvm_moment moment)
{
	struct known_method *found = u64map__get_pointer(&known->methods, address);

	return found && holds(&found->proof, for_method(known, found, moment)) ? found : NULL;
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

void jvm_code__read_method(struct jvm_code *known, uint64_t address, struct jvm_moment moment)
{
	uint64_t before_ns = monotonic_ns();
	struct known_method found;

	if (known->methods.count == JVM_MAX_METHODS || known->memory >= JVM_MAX_MEMORY)
		drop_methods(known);
	bool is_read = jvm__read_method(known->jvm, address, &found.method);

	found.proof = seen_since(before_ns);
	read_generation(known);
	if (!is_read)
		return;
	struct known_method *old = u64map__get_pointer(&known->methods, address);
	bool is_same = old && old->method.code == found.method.code &&
		       !strcmp(old->method.name, found.method.name);

	found.serial = is_same ? old->serial : ++known->serials;
	if (is_same)
		found.proof =
			(struct jvm_proof){ old->proof.from_ns, before_ns, old->proof.generation };
	prove(known, &found.proof, for_method(known, &found, moment));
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
