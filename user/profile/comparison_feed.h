/* Fills a comparison from the events of its two recordings. */
#pragma once

#include "profile/comparison.h"

struct comparison_feed;

/*
 * Pairs the events of the two recordings, whose `path` and `info` are set. Reports that they have
 * none in common.
 */
int comparison_feed__new(struct comparison *comparison, struct comparison_feed **out);
/* Frees the comparison's contents too. */
void comparison_feed__free(struct comparison_feed *feed);
DEFINE_AUTO(comparison_feed__free, struct comparison_feed)

/* Takes one side's events until the next call. It never fails. */
struct sink *comparison_feed__sink(struct comparison_feed *feed, enum side side,
				   const struct catalog *catalog);
