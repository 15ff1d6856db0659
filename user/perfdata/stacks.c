#include "perfdata/stacks.h"

#include "base/hash.h"
#include "base/log.h"
#include "perfdata/chains.h"

#define MAX_GUESTS 1024
#define ADDRESS_SLOTS (1U << 16)
/* The bits of perf's x86 registers without which no walk can start: BP, SP and IP. */
#define NEEDED_REGS (7ULL << 6)

/* What an address meant in one version of the kernel. */
struct kernel_address {
	uint64_t version, address;
	uint32_t frame;
	bool known;
	bool is_entry; /* of an interrupt: the next address is exact */
};

struct addresses {
	uint64_t *items;
	size_t count, capacity;
};

struct stacks {
	struct perf_header *header;
	struct finder *finder;
	struct catalog *catalog;
	struct worker *worker;
	struct chains chains;
	struct recorded_kernel *host;
	struct u64map guests; /* by pid */
	bool warned_of_arch;
	struct addresses kernel, user;
	VEC(uint32_t) frames;
	struct kernel_address kernel_addresses[ADDRESS_SLOTS];
};

struct recorded_kernel *stacks__kernel(struct stacks *stacks, unsigned int mode, int32_t pid)
{
	if (!perf_mode__is_guest(mode))
		return stacks->host;
	struct recorded_kernel *guest = u64map__get_pointer(&stacks->guests, (uint32_t)pid);

	if (guest)
		return guest;
	if (pid && stacks->guests.count >= MAX_GUESTS)
		return stacks__kernel(stacks, mode, 0);
	guest = recorded_kernel__new(stacks->header, stacks->finder, stacks->catalog, true, pid);
	u64map__set_pointer(&stacks->guests, (uint32_t)pid, guest);
	return guest;
}

static struct kernel_address *slot_of(struct kernel_address *slots, uint64_t version,
				      uint64_t address)
{
	struct kernel_address *slot = &slots[hash_u64(address ^ version << 44) % ADDRESS_SLOTS];

	if (slot->version != version || slot->address != address)
		*slot = (struct kernel_address){ .version = version, .address = address };
	return slot;
}

static struct kernel_address name_kernel_address(const struct catalog *catalog,
						 struct recorded_kernel *kernel, uint64_t address)
{
	uint32_t frame = recorded_kernel__frame(kernel, address);
	struct symbol symbol = catalog__symbol(catalog, catalog__frame(catalog, frame).symbol);

	return (struct kernel_address){
		recorded_kernel__version(kernel), address, frame, .known = true,
		.is_entry = !strncmp(catalog__string(catalog, symbol.name), "asm_", strlen("asm_"))
	};
}

static uint32_t link_frames(struct stacks *stacks, uint32_t stack)
{
	while (stacks->frames.count)
		stack = catalog__add_stack(stacks->catalog, stack,
					   stacks->frames.items[--stacks->frames.count]);
	return stack;
}

static uint32_t kernel_stack(struct stacks *stacks, const struct perf_sample *sample)
{
	/* A guest that has no records of its own is the one that the options describe. */
	int32_t pid = u64map__get(&stacks->guests, (uint32_t)sample->pid) ? sample->pid : 0;
	struct recorded_kernel *kernel = stacks__kernel(stacks, sample->mode, pid);
	uint64_t version = recorded_kernel__version(kernel);
	bool exact = true;

	vec_for_each(entry, &stacks->kernel) {
		struct kernel_address spare = { 0 };
		uint64_t address = *entry - !exact;
		struct kernel_address *slot =
			kernel == stacks->host ? slot_of(stacks->kernel_addresses, version, address)
					       : &spare;

		if (!slot->known)
			*slot = name_kernel_address(stacks->catalog, kernel, address);
		vec_push(&stacks->frames, slot->frame);
		exact = slot->is_entry || stacks->header->is_exported;
	}
	return link_frames(stacks, 0);
}

static bool describe_copy(struct stacks *stacks, const struct perf_event_attr *attr,
			  const struct perf_sample *sample, struct unwind_input *input)
{
	static const int8_t slots[] = { UNWIND_AX, UNWIND_BX, UNWIND_CX, UNWIND_DX, UNWIND_SI,
					UNWIND_DI, UNWIND_BP, UNWIND_SP, UNWIND_IP };
	const unsigned int r8_bit = 16;
	struct cursor regs = sample->regs;

	if (!origin__is_x86(stacks->header)) {
		if (!stacks->warned_of_arch)
			log_warning(
				"stack copies from %s cannot be unwound; record with -g instead",
				stacks->header->arch);
		stacks->warned_of_arch = true;
		return false;
	}
	*input = (struct unwind_input){ .process = (uint32_t)sample->pid,
					.is_32bit = sample->regs_abi == PERF_SAMPLE_REGS_ABI_32 };
	for (uint64_t mask = attr->sample_regs_user; mask; mask &= mask - 1) {
		unsigned int bit = __builtin_ctzll(mask);
		uint64_t value = cursor__u64(&regs);

		if (bit < ARRAY_SIZE(slots))
			input->regs[slots[bit]] = value;
		else if (bit - r8_bit < 8)
			input->regs[UNWIND_R8 + bit - r8_bit] = value;
	}
	input->copies[0] = (struct stack_copy){ input->regs[UNWIND_SP], sample->stack.size,
						sample->stack.bytes };
	/* The syscall instruction leaves its return address in %rcx. */
	input->in_syscall =
		stacks->kernel.count && input->regs[UNWIND_CX] == input->regs[UNWIND_IP];
	return (attr->sample_regs_user & NEEDED_REGS) == NEEDED_REGS;
}

/* A chain's first address is the interrupt's, which for a precise event is not the sample's. */
static void start_at(struct addresses *chain, uint64_t ip)
{
	vec_extend(chain, 1);
	chain->items[0] = ip;
}

static void split_chain(struct stacks *stacks, const struct perf_sample *sample)
{
	bool guest = perf_mode__is_guest(sample->mode);
	uint64_t own_kernel = guest ? PERF_CONTEXT_GUEST_KERNEL : PERF_CONTEXT_KERNEL;
	bool in_kernel = perf_mode__is_kernel(sample->mode);
	struct addresses *to = in_kernel ? &stacks->kernel : &stacks->user;

	for (struct cursor c = sample->chain; cursor__left(&c);) {
		uint64_t entry = cursor__u64(&c);

		if (entry == own_kernel)
			to = in_kernel ? &stacks->kernel : NULL;
		else if (entry == (guest ? PERF_CONTEXT_GUEST_USER : PERF_CONTEXT_USER))
			to = &stacks->user;
		else if (entry >= PERF_CONTEXT_MAX)
			to = NULL;
		else if (to)
			vec_push(to, entry);
	}
}

static void gather(struct stacks *stacks, const struct perf_event_attr *attr,
		   const struct perf_sample *sample, struct cursor later)
{
	struct addresses *own =
		perf_mode__is_kernel(sample->mode) ? &stacks->kernel : &stacks->user;

	stacks->kernel.count = stacks->user.count = 0;
	split_chain(stacks, sample);
	while (cursor__left(&later))
		vec_push(&stacks->user, cursor__u64(&later));
	if ((attr->sample_type & PERF_SAMPLE_IP) || !own->count)
		start_at(own, sample->ip);
	if (!sample->calls.size)
		return;
	struct cursor calls = sample->calls;

	/* Each entry has the address of a call instruction, and then that of its target. */
	if (!stacks->user.count)
		start_at(&stacks->user, cursor__u64(&(struct cursor){ calls.bytes, 16, 8 }));
	for (stacks->user.count = 1; cursor__left(&calls); cursor__take(&calls, 16))
		vec_push(&stacks->user, cursor__u64(&calls) + 1);
}

static uint32_t unwind_copy(struct stacks *stacks, const struct sampled_thread *thread,
			    const struct unwind_input *input, enum stack_end *end)
{
	struct catalog *catalog = stacks->catalog;
	uint32_t stack = worker__stack(stacks->worker, thread->space, thread->unmapped, input, end);
	enum stack_end unused;

	if (stacks->kernel.count || stacks->user.items[0] == input->regs[UNWIND_IP])
		return stack;
	/* A precise event's registers may be those of a later instruction. */
	uint32_t alone =
		chains__stack(&stacks->chains, thread, stacks->user.items, 1, true, &unused);

	return catalog__add_stack(catalog, catalog__stack(catalog, stack).callers,
				  catalog__stack(catalog, alone).frame);
}

static bool is_marked_cut(struct cursor chain)
{
	cursor__seek(&chain, chain.size - sizeof(uint64_t));
	return cursor__u64(&chain) == PERF_CONTEXT_USER;
}

void stacks__resolve(struct stacks *stacks, const struct perf_event_attr *attr,
		     const struct perf_sample *sample, struct cursor later,
		     const struct sampled_thread *thread, struct sample_event *out)
{
	bool is_host =
		sample->mode == PERF_RECORD_MISC_USER || sample->mode == PERF_RECORD_MISC_KERNEL;
	struct unwind_input input;

	stacks->chains.is_unwound = stacks->header->is_exported || sample->calls.size;
	gather(stacks, attr, sample, later);
	out->kernel_stack = stacks->kernel.count ? kernel_stack(stacks, sample) : 0;
	out->user_stack = 0;
	out->end = STACK_KERNEL_ONLY;
	if (!is_host) {
		/* Nothing says what a guest's processes, or a hypervisor, have mapped. */
		if (!out->kernel_stack) {
			out->user_stack = catalog__add_stack(stacks->catalog, 0, 0);
			out->end = STACK_NO_MAPPING;
		}
		return;
	}
	bool has_copy = sample->regs.size && (attr->sample_type & PERF_SAMPLE_STACK_USER) &&
			describe_copy(stacks, attr, sample, &input);

	if (!has_copy && !stacks->user.count)
		return;
	uint64_t ip = has_copy ? input.regs[UNWIND_IP] : stacks->user.items[0];

	/* Until exec returns, the registers are still those of the old image. */
	if (*thread->in_exec && out->kernel_stack && !space__find(thread->space, ip))
		return;
	*thread->in_exec = false;
	if (has_copy)
		out->user_stack = unwind_copy(stacks, thread, &input, &out->end);
	else
		out->user_stack =
			chains__stack(&stacks->chains, thread, stacks->user.items,
				      stacks->user.count, stacks->header->is_exported, &out->end);
	if (out->end == STACK_WHOLE && stacks->header->is_exported && is_marked_cut(sample->chain))
		out->end = STACK_NO_UNWIND_INFO;
}

struct stacks *stacks__new(struct perf_header *header, struct finder *finder,
			   struct catalog *catalog)
{
	struct stacks *stacks = xcalloc(1, sizeof(*stacks));

	stacks->header = header;
	stacks->finder = finder;
	stacks->catalog = catalog;
	stacks->worker = worker__new(catalog, all_runtimes);
	stacks->chains = (struct chains){ catalog, stacks->worker };
	stacks->host = recorded_kernel__new(header, finder, catalog, false, 0);
	return stacks;
}

void stacks__free(struct stacks *stacks)
{
	if (!stacks)
		return;
	chains__release(&stacks->chains);
	worker__free(stacks->worker);
	recorded_kernel__free(stacks->host);
	u64map_for_each(entry, &stacks->guests)
		recorded_kernel__free(entry->pointer);
	u64map__clear(&stacks->guests);
	vec_free(&stacks->kernel);
	vec_free(&stacks->user);
	vec_free(&stacks->frames);
	free(stacks);
}
