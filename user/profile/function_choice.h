/* Which function a name that someone typed means. */
#pragma once

#include "profile/profile.h"

struct function_choice {
	uint32_t name; /* a text of the profile, as it is shown */
	uint32_t plain_name; /* without its label: that of its inlined copies */
	bool inlined; /* it was sampled only inside other functions */
};

/*
 * The function of that name, else the one function whose name holds the text. Real functions come
 * before inlined ones. Reports its failures, with the candidates.
 */
int choose_function(const char *text, const struct profile *profile,
		    struct function_choice *choice);
