/* Finds, at report time, the files that a recording refers to. Never one of another build. */
#pragma once

#include "event/catalog.h"

/* Each may be NULL. */
struct search_options {
	const char *symfs;
	const char *vmlinux, *kallsyms;
	const char *guest_vmlinux, *guest_kallsyms, *guest_modules;
};

enum wanted_kind {
	WANT_BINARY, /* the ELF file that was mapped, or a module, a vmlinux or a vDSO */
	WANT_DEBUG, /* an ELF file with its DWARF or full symbols: itself, or its debug file */
	WANT_KALLSYMS, /* the saved kallsyms of the kernel with this build-id */
};

struct wanted_file {
	enum wanted_kind kind;
	const char *path; /* as it was recorded; `[kernel.kallsyms]`, `[vdso]` and `[module]` too */
	struct build_id build_id; /* of size 0 if the recording has none */
	uint64_t size; /* 0 if unknown */
	/* Optional: a kallsyms with this symbol at this address is preferred. */
	const char *reference;
	uint64_t reference_address;
};

struct archive_reader;
struct finder;

/* The strings in `options` must outlive the finder. */
struct finder *finder__new(const struct search_options *options);
void finder__free(struct finder *finder);
DEFINE_AUTO(finder__free, struct finder)

const struct search_options *finder__options(const struct finder *finder);
/* Takes over the archive, whose files are then preferred to the machine's. */
void finder__add_archive(struct finder *finder, struct archive_reader *archive);
/*
 * A descriptor of the plain contents, decompressed if need be, which the caller closes. Fails
 * without a message: -ESTALE if only another build was found, else -ENOENT.
 */
int finder__open(struct finder *finder, const struct wanted_file *wanted);
/* For a file without a build-id, which the caller must check: under --symfs, or else as it is. */
int finder__open_path(struct finder *finder, const char *path);
