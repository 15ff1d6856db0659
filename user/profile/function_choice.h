/* Which function a name that someone typed means. */
#pragma once

#include "profile/names.h"
#include "profile/profile.h"

struct function_choice {
	uint32_t name; /* for names__text */
	uint32_t plain_name; /* see names__plain: that of its inlined copies */
	bool inlined; /* it was sampled only inside other functions */
};

/*
 * The function of that name, else the one function whose name holds the text. Real functions come
 * before inlined ones. Reports its failures, with the candidates.
 */
int choose_function(const char *text, const struct profile *profile, const struct catalog *catalog,
		    struct names *names, struct function_choice *choice);
