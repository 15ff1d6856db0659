/* Hears of the BPF programs and other generated code that the kernel adds and removes. */
#pragma once

#include "symbolize/kernel_text.h"

struct text_watch;

/* Where the kernel will not tell, `text` learns that generated code cannot be named. */
struct text_watch *text_watch__new(struct kernel_text *text);
void text_watch__free(struct text_watch *watch);

/* Tells `text` of every change so far. */
void text_watch__poll(struct text_watch *watch);
/* Call a few times a second: follows CPUs that come and go. */
void text_watch__tend(struct text_watch *watch);
