/* Loops that the verifier of 5.10 can follow: each step is a call of a global function. */
#pragma once

/* How a step of a loop ended. */
enum step {
	STEP_MORE,
	STEP_DONE,
	STEP_TORN,
	STEP_FULL,
	STEP_TOO_LONG
};

/* Runs `step` until it gives anything but STEP_MORE, at most `limit` times. */
#define REPEAT(limit, step)                                                   \
	({                                                                    \
		int result_ = STEP_MORE;                                      \
		_Pragma("nounroll") for (int i_ = 0; i_ < (int)(limit); i_++) \
		{                                                             \
			result_ = (step);                                     \
			if (result_ != STEP_MORE)                             \
				break;                                        \
		}                                                             \
		result_;                                                      \
	})
