#include "object/demangle.h"

#include <setjmp.h>

#include "base/vec.h"

/* Keeps out libiberty's general header, whose allocators clash with ours. */
#define LIBIBERTY_H
#include <libiberty/ansidecl.h>
#include <libiberty/demangle.h>

#define MAX_MANGLED 4096
#define MAX_READABLE 16384
#define MAX_TREE_NODES 50000
#define RUST_HASH_DIGITS 16

struct output {
	char text[MAX_READABLE];
	size_t length;
	int options; /* for C++ */
	jmp_buf full;
};

/* Back-references let a short name stand for gigabytes, and a callback cannot return failure. */
static void append(const char *text, size_t length, void *opaque)
{
	struct output *out = opaque;

	if (length >= sizeof(out->text) - out->length)
		longjmp(out->full, 1);
	if (length)
		memcpy(out->text + out->length, text, length);
	out->length += length;
	out->text[out->length] = 0;
}

struct tree {
	struct demangle_component *root;
	void *nodes;
	size_t size; /* of `nodes`, which has two for each byte of the name */
};

static void children_of(const struct demangle_component *node, struct demangle_component **children)
{
	switch (node->type) {
	case DEMANGLE_COMPONENT_NAME:
	case DEMANGLE_COMPONENT_OPERATOR:
	case DEMANGLE_COMPONENT_BUILTIN_TYPE:
	case DEMANGLE_COMPONENT_SUB_STD:
	case DEMANGLE_COMPONENT_CHARACTER:
	case DEMANGLE_COMPONENT_NUMBER:
	case DEMANGLE_COMPONENT_TEMPLATE_PARAM:
	case DEMANGLE_COMPONENT_FUNCTION_PARAM:
	case DEMANGLE_COMPONENT_UNNAMED_TYPE:
	case DEMANGLE_COMPONENT_FIXED_TYPE:
		break;
	case DEMANGLE_COMPONENT_CTOR:
	case DEMANGLE_COMPONENT_DTOR:
	case DEMANGLE_COMPONENT_EXTENDED_OPERATOR:
		children[0] = node->u.s_ctor.name; /* the three have one layout */
		break;
	case DEMANGLE_COMPONENT_LAMBDA:
	case DEMANGLE_COMPONENT_DEFAULT_ARG:
		children[0] = node->u.s_unary_num.sub;
		break;
	default:
		children[0] = node->u.s_binary.left;
		children[1] = node->u.s_binary.right;
	}
}

/*
 * The printer searches for parameter packs without printing, so the limit on output does not bound
 * its time. This counts the nodes as it would meet them, shared ones each time.
 */
static bool is_small(const struct tree *tree)
{
	VEC(struct demangle_component *) pending = { 0 };
	size_t visited = 0;

	vec_push(&pending, tree->root);
	while (pending.count && visited++ < MAX_TREE_NODES) {
		struct demangle_component *children[2] = { 0 };

		children_of(pending.items[--pending.count], children);
		for (size_t i = 0; i < 2; i++) {
			/* A later libiberty may have leaves that children_of does not know. */
			uintptr_t into = (uintptr_t)children[i] - (uintptr_t)tree->nodes;

			if (into < tree->size && into % sizeof(*tree->root) == 0)
				vec_push(&pending, children[i]);
		}
	}
	vec_free(&pending);
	return visited <= MAX_TREE_NODES;
}

static bool print_tree(const struct tree *tree, struct output *out)
{
	if (setjmp(out->full))
		return false;
	return cplus_demangle_print_callback(out->options, tree->root, append, out);
}

static bool print_cxx(const char *name, struct output *out)
{
	struct tree tree = { .size = 2 * strlen(name) * sizeof(*tree.root) };

	tree.root = cplus_demangle_v3_components(name, out->options, &tree.nodes);
	if (!tree.root)
		return false;
	bool printed = is_small(&tree) && print_tree(&tree, out);

	free(tree.nodes);
	return printed;
}

static bool print_rust(const char *name, struct output *out)
{
	if (setjmp(out->full))
		return false;
	return rust_demangle_callback(name, 0, append, out);
}

/* Rust's first mangling looks like C++ and ends in a hash. Its names may hold dots. */
static const char *legacy_rust_end(const char *name)
{
	for (const char *at = name; name[2] == 'N' && (at = strstr(at, "17h")); at++) {
		if (strspn(at + 3, "0123456789abcdef") < RUST_HASH_DIGITS)
			continue;
		const char *end = at + 3 + RUST_HASH_DIGITS;

		if (end[0] == 'E' && (!end[1] || end[1] == '.' || end[1] == '@'))
			return end + 1;
	}
	return NULL;
}

/* `.cold` and `.isra.0` tell copies of a function apart; `.llvm.123` is only a hash. */
static char *with_suffix(const char *readable, const char *suffix)
{
	const char *stub = strchrnul(suffix, '@');
	const char *hash = strstr(suffix, ".llvm."), *rest = stub;
	int clone_length = stub - suffix;

	if (hash && hash < stub) {
		clone_length = hash - suffix;
		rest = hash + 6 + strspn(hash + 6, "0123456789ABCDEF");
	}
	if (!clone_length && rest == stub)
		return xasprintf("%s%s", readable, stub);
	return xasprintf("%s [clone %.*s%.*s]%s", readable, clone_length, suffix,
			 (int)(stub - rest), rest, stub);
}

bool is_mangled(const char *name)
{
	return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

static char *demangle_as(const char *name, int options)
{
	if (!is_mangled(name) || strnlen(name, MAX_MANGLED + 1) > MAX_MANGLED)
		return NULL;
	const char *rust_end = legacy_rust_end(name);
	const char *suffix = rust_end ?: name + strcspn(name, ".@");
	AUTO(free) char *mangled = xstrndup(name, suffix - name);
	AUTO(free) struct output *out = xmalloc(sizeof(*out));
	bool printed = false;

	out->length = 0;
	out->options = options;
	if (rust_end || name[1] == 'R')
		printed = print_rust(mangled, out);
	if (!printed && name[1] == 'Z') {
		out->length = 0;
		printed = print_cxx(mangled, out);
	}
	return printed && out->length ? with_suffix(out->text, suffix) : NULL;
}

char *demangle(const char *name)
{
	return demangle_as(name, DMGL_ANSI);
}

char *demangle_with_parameters(const char *name)
{
	return demangle_as(name, DMGL_ANSI | DMGL_PARAMS | DMGL_RET_DROP);
}
