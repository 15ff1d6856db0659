/* Names without the parts that change from one build to the next. The caller frees them. */
#pragma once

/*
 * Without what a compiler adds to its copies: `.isra.0`, `.cold`, ` [clone .part.1]`. A script's
 * function loses its tier, folder and position, and a Java lambda its number and address.
 */
char *stable_function_name(const char *name);
/* Without a library's version: `libssl.so.3` and `libssl-3.1.so` give `libssl.so`. */
char *stable_object_name(const char *name);
