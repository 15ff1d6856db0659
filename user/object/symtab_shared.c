/*
 * Several names at one address are either aliases that an author gave to one function, or functions
 * whose equal code a compiler or linker folded into one. ELF does not say which, so the names must.
 */
#include "base/intern.h"
#include "object/demangle.h"
#include "object/symtab.h"

#define MAX_EXAMINED 64
#define MAX_SHOWN 3 /* as many as the format below takes */

/* C libraries give their aliases weak, reserved or outdated names. */
static bool is_library_alias(const struct symtab_entry *entry)
{
	return !is_mangled(entry->name) &&
	       (entry->name[0] == '_' || entry->flags & (SYMBOL_WEAK | SYMBOL_OLD_VERSION));
}

/* Compilers fold static functions, and those of C++ and Rust. Only a linker folds the others. */
static bool looks_folded(const struct symtab *symtab, const struct symtab_entry **names,
			 size_t count)
{
	bool may_fold = symtab->linker_folds;

	for (size_t i = 0; i < count; i++) {
		if (is_library_alias(names[i]) || names[i]->flags & SYMBOL_RESOLVER)
			return false;
		may_fold |= is_mangled(names[i]->name) || names[i]->flags & SYMBOL_LOCAL;
	}
	return may_fold;
}

struct functions {
	struct strings stems, names;
};

/* Under a suffix such as `.localalias`, a function is still the same one. */
static void add_function(struct functions *functions, const char *symbol)
{
	AUTO(free) char *readable = demangle(symbol);
	const char *name = readable ?: symbol;
	const char *suffix = strstr(name, readable ? " [clone ." : ".") ?: strchr(name, 0);
	size_t known = functions->stems.texts.count;

	if (strings__add(&functions->stems, name, suffix - name) == known)
		strings__add(&functions->names, name, strlen(name));
}

char *symtab__shared_name(const struct symtab *symtab, const struct symtab_entry *entry)
{
	const struct symtab_entry *names[MAX_EXAMINED] = { entry };
	size_t at = entry->start ? vec_count_up_to(&symtab->aliases, start, entry->start - 1) : 0;
	size_t end = vec_count_up_to(&symtab->aliases, start, entry->start), count = 1;
	struct functions functions = { 0 };
	char *text = NULL;

	for (; at < end && count < MAX_EXAMINED; at++) {
		names[count++] = &symtab->aliases.items[at];
		symtab__restore_name(symtab, &symtab->aliases.items[at]);
	}
	if (count == 1 || !looks_folded(symtab, names, count))
		return NULL;
	for (size_t i = 0; i < count && functions.names.texts.count <= MAX_SHOWN; i++)
		add_function(&functions, names[i]->name);
	count = functions.names.texts.count;
	if (count > 1)
		text = xasprintf("%s [or %s%s%s%s]", strings__text(&functions.names, 0),
				 strings__text(&functions.names, 1), count > 2 ? ", " : "",
				 count > 2 ? strings__text(&functions.names, 2) : "",
				 count > MAX_SHOWN ? ", ..." : "");
	strings__clear(&functions.stems);
	strings__clear(&functions.names);
	return text;
}
