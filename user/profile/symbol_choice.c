#include "profile/symbol_choice.h"

bool is_chosen_symbol(const struct name_list *symbols, const char *shown)
{
	vec_for_each(name, symbols) {
		size_t length = strlen(*name);

		if (strncmp(shown, *name, length) != 0)
			continue;
		const char *rest = shown + length;

		if (!*rest || *rest == '(' || !strncmp(rest, " [", 2))
			return true;
	}
	return false;
}

void keep_chosen_symbols(const struct name_list *symbols, struct rows *rows)
{
	size_t kept = 0;

	vec_for_each(row, rows)
		if (is_chosen_symbol(symbols, row->sym))
			rows->items[kept++] = *row;
	rows->count = kept;
}
