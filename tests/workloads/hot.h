/* One function, built under several names: the builds differ in nothing else. */
#pragma once

#ifndef HOT
#define HOT some_hot
#endif

void HOT(long ms);
