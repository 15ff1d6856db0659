/*
 * What `truestack view` serves of one recording:
 *
 *   (nothing)                   the page, as `export` writes it
 *   source?path=P               the lines of a file that a frame or an instruction names
 *   annotate?function=F         as `annotate --format json`; also object, event, from, to, pid, tid
 */
#pragma once

#include "annotation/listing.h"
#include "output/exporter.h"
#include "system/invoker.h"
#include "web/server.h"

struct site_options {
	struct export_context page; /* without `out` */
	struct source_search sources;
	struct listing_options listing;
};

struct site;

/* What the options point to must outlive the site. */
struct site *site__new(const struct site_options *options);
void site__free(struct site *site);
DEFINE_AUTO(site__free, struct site)

/* Takes the recording's events. Then call site__finish, which reports its failures. */
struct sink *site__sink(struct site *site);
int site__finish(struct site *site);
/* Reads now those of the recording's files that this user, whom we will become, may not open. */
void site__keep_files_from(struct site *site, const struct invoker *heir);
struct handler *site__handler(struct site *site);
