/* The functions that `report -S` names. They choose what is shown, and leave all shares as they
 * are. */
#pragma once

#include "profile/filter.h"
#include "profile/rows.h"

/*
 * Whether a function, as it is shown, is one of these. What follows the name itself may be left
 * out: its parameters, or the label that tells it from others of that name.
 */
bool is_chosen_symbol(const struct name_list *symbols, const char *shown);
/* Drops the rows of all other functions. */
void keep_chosen_symbols(const struct name_list *symbols, struct rows *rows);
