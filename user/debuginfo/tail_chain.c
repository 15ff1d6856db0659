#include "debuginfo/tail_chain.h"

#include "object/image_parts.h"

#define MAX_STEPS 1024
#define STUB_ENDING "@plt"

struct place {
	uint32_t dso;
	uint64_t vaddr;
};

struct search {
	struct debug_context *context;
	struct place callee; /* its entry */
	struct tail_chain path, *found;
	int ways, steps_left;
};

static struct debug_object *object_of(const struct search *search, uint32_t dso)
{
	return debug_context__object(search->context, dso);
}

/* The name that a stub of the PLT at this place stands for, which the caller frees; or NULL. */
static char *stub_target(const struct search *search, struct place place)
{
	const struct image *image = debug_object__image(object_of(search, place.dso));
	const struct symtab_entry *entry = image ? symtab__find(&image->symtab, place.vaddr) : NULL;
	const char *ending = entry ? strstr(entry->name, STUB_ENDING) : NULL;

	return ending && entry->start == place.vaddr ? xstrndup(entry->name, ending - entry->name)
						     : NULL;
}

static bool arrive(struct search *search)
{
	*search->found = search->path;
	return ++search->ways == 1;
}

static bool is_callee(const struct search *search, struct place place)
{
	return place.dso == search->callee.dso && place.vaddr == search->callee.vaddr;
}

/* These are false once it is clear that there is no one way. */
static bool follow(struct search *search, uint32_t dso, const struct jump *jump);

static bool enter(struct search *search, struct place place)
{
	struct tail_chain *path = &search->path;

	if (is_callee(search, place))
		return arrive(search);
	struct jumps *jumps = debug_object__jumps(object_of(search, place.dso));
	const struct jump_list *list = jumps ? jumps__tail_calls(jumps, place.vaddr) : NULL;

	/* A cycle ends here too. */
	if (!list || (list->count && path->count == TAIL_CHAIN_MAX))
		return false;
	vec_for_each(jump, list) {
		path->items[path->count++] =
			(struct tail_call){ place.dso, place.vaddr,
					    jump->has_twin ? place.vaddr : jump->vaddr };
		if (!follow(search, place.dso, jump))
			return false;
		path->count--;
	}
	return true;
}

/* Only the object that makes the call and the callee's are asked, and just one may have it. */
static bool follow_name(struct search *search, uint32_t dso, const char *name)
{
	uint32_t other = search->callee.dso;
	struct exported own = debug_object__export(object_of(search, dso), name), theirs = { 0 };

	if (other != dso)
		theirs = debug_object__export(object_of(search, other), name);
	if (own.kind)
		return own.kind == EXPORT_FUNCTION && !theirs.kind &&
		       enter(search, (struct place){ dso, own.vaddr });
	if (theirs.kind == EXPORT_RESOLVER)
		return arrive(search);
	return theirs.kind == EXPORT_FUNCTION &&
	       enter(search, (struct place){ other, theirs.vaddr });
}

static bool follow(struct search *search, uint32_t dso, const struct jump *jump)
{
	struct place target = { dso, jump->target_vaddr };

	if (--search->steps_left < 0)
		return false;
	if (!target.vaddr)
		return follow_name(search, dso, jump->target_name);
	AUTO(free) char *name = is_callee(search, target) ? NULL : stub_target(search, target);

	return name ? follow_name(search, dso, name) : enter(search, target);
}

bool tail_chain__find(struct debug_context *context, const struct frame *caller,
		      const struct frame *callee, struct tail_chain *chain)
{
	struct search search = {
		context, { callee->dso }, .found = chain, .steps_left = MAX_STEPS
	};
	struct jump call;

	return debug_object__call(object_of(&search, caller->dso), caller, &call) &&
	       debug_object__entry(object_of(&search, callee->dso), callee, &search.callee.vaddr) &&
	       follow(&search, caller->dso, &call) && search.ways == 1 && chain->count;
}
