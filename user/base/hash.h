/* Hashes for tables. They mix in the load address, so other users cannot aim keys at one slot. */
#pragma once

#include <string.h>

#include "base/util.h"

static inline uint64_t hash_u64(uint64_t value)
{
	__uint128_t product = (__uint128_t)(value ^ (uintptr_t)out_of_memory) * 0x9e3779b97f4a7c15;
	uint64_t folded = (uint64_t)product ^ (uint64_t)(product >> 64);

	folded *= 0xd6e8feb86659fd93;
	return folded ^ folded >> 32;
}

static inline uint64_t hash_bytes(const void *bytes, size_t size)
{
	const uint8_t *at = bytes;
	uint64_t hash = size, word;

	for (; size >= 8; size -= 8, at += 8) {
		memcpy(&word, at, 8);
		hash = hash_u64(hash ^ word);
	}
	if (!size)
		return hash;
	word = 0;
	memcpy(&word, at, size);
	return hash_u64(hash ^ word);
}
