/* Tells apart the functions of one object that are shown alike: statics, overloads, generics. */
#pragma once

#include "profile/names.h"

/*
 * Labels the functions whose name one build has at two starts: with their parameters if those
 * differ, or else as `name [object+0xSTART]`. Call it once, after the last frame was added.
 */
void same_names__label(struct names *names);
