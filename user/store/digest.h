/* Telling files apart by their contents. These use pread, and fail without a message. */
#pragma once

#include "store/build_id.h"

/* The largest file that is read through, copied or unpacked. */
#define STORE_MAX_FILE (8192 * MIB)

/*
 * What stands in for the build-id of a file that has none. It covers all of a file of up to 32 MiB;
 * of a larger one, the size and 32 MiB in evenly spaced pieces, the first and last among them.
 */
int digest_file(int fd, struct build_id *digest);
/* The SHA-256 of the whole file. Its bytes also go to `copy`, unless that is -1. */
int hash_file(int fd, int copy, struct build_id_text *sha256);
/* The checksum that a debuglink holds. */
int crc_file(int fd, uint32_t *crc);
