/* Counts the distinct words of its input. It is slow, because its hash table is too small. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef BUCKETS
#define BUCKETS 256
#endif

struct word {
	struct word *next;
	unsigned hash;
	char text[32];
};

static struct word *table[BUCKETS];

static unsigned hash_of(const char *text)
{
	unsigned hash = 2166136261;

	while (*text)
		hash = (hash ^ (unsigned char)*text++) * 16777619;
	return hash;
}

__attribute__((noinline)) struct word *find(const char *text, unsigned hash)
{
	struct word *word = table[hash % BUCKETS];

	while (word && (word->hash != hash || strcmp(word->text, text) != 0))
		word = word->next;
	return word;
}

__attribute__((noinline)) long count_words(FILE *file)
{
	struct word next;
	long count = 0;

	while (fscanf(file, "%31s", next.text) == 1) {
		next.hash = hash_of(next.text);
		if (find(next.text, next.hash))
			continue;
		struct word *word = malloc(sizeof(*word));

		if (!word)
			abort();
		next.next = table[next.hash % BUCKETS];
		*word = next;
		table[next.hash % BUCKETS] = word;
		count++;
	}
	return count;
}

int main(void)
{
	printf("%ld distinct words\n", count_words(stdin));
	return 0;
}
