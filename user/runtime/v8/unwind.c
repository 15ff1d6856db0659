/*
 * V8's built-in functions lie together, without FDEs. They are its own compiler's work, and their
 * callees pop arguments, so only the frame pointer can be followed through them.
 */
#include "object/image_parts.h"
#include "runtime/v8/v8.h"
#include "unwind/walk.h"

#define MIN_BUILTINS_SIZE (256 * KIB)
#define ROUTES 16

static struct frame_rule builtin_rule(struct cursor code, bool in_call, uint8_t word)
{
	struct frame_rule framed = frame_rule__plain(REG_NUM_BP, 2 * word, true, word);
	struct frame_rule rule = { .word = word };

	if (in_call)
		return framed;
	for (uint32_t route = 0; route < ROUTES && !rule.kind; route++) {
		struct x86_path path = x86_path__to_frame_change(code, word, route);

		rule = x86_path__frame_change(&path);
		if (!rule.kind && path.last.flow == X86_CALL)
			rule = framed;
		else if (!rule.kind &&
			 (path.last.flow == X86_RETURN || x86_path__may_be_tail_call(&path)))
			rule = x86_path__exit(&path);
	}
	rule.cost = RULE_INFERENCE_COST;
	rule.flags = rule.kind ? 0 : RULE_BARE | RULE_EXAMINED;
	return rule;
}

static bool is_v8(const struct image *image)
{
	return image__has_landmark(image, LANDMARK_V8);
}

static bool bare_rule(const struct rule_query *query, struct frame_rule *out)
{
	struct cursor code = bare_code__at(&query->image->bare_code, query->vaddr);

	if (!is_v8(query->image) || code.size < MIN_BUILTINS_SIZE)
		return false;
	*out = builtin_rule(code, query->in_call, out->word);
	return true;
}

const struct unwind_helper v8_unwind_helper = { .bare_rule = bare_rule,
						.keeps_frame_pointers = is_v8 };
