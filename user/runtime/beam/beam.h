/* BEAM, the virtual machine of Erlang and Elixir. */
#pragma once

#include "runtime/runtime.h"

extern const struct runtime beam_runtime;
extern const struct unwind_helper beam_unwind_helper;
