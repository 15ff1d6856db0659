/* Tells apart what is shown alike: statics, overloads, generics, and source files of one name. */
#pragma once

#include "profile/names.h"

/*
 * Labels the functions whose name one build has at two starts: with their parameters if those
 * differ, or else as `name [object+0xSTART]`. Labels files of one name with as many folders as it
 * takes: `net/mod.rs`. Call it once, after the last frame was added.
 */
void same_names__label(struct names *names);
