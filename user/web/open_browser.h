/* Starts the user's browser. */
#pragma once

#include "system/invoker.h"

/*
 * $BROWSER, or on a desktop xdg-open, with the invoker's rights. It is not waited for. False if
 * there is none; warns if it could not be started.
 */
bool open_browser(const char *url, const struct invoker *invoker);
