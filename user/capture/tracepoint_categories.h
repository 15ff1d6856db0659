/* The part of a tracepoint's name before the colon. The kernel does not need it to attach one. */
#pragma once

/*
 * Null if `given` is right for the tracepoint, or if nothing tells; else the right category, which
 * the caller frees.
 */
char *tracepoint__other_category(const char *tracepoint, const char *given);
