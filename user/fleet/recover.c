#include "fleet/recover.h"

#include <errno.h>
#include <unistd.h>

#include "base/log.h"
#include "recording/reader.h"
#include "recording/writer.h"

/* -ENODATA if the recording holds nothing, -EILSEQ if a copy would hide what is wrong with it. */
static int copy_recording(const struct spool *spool, const struct stem *stem, const char *path)
{
	AUTO(close) int from = spool__read(spool, stem, SUFFIX_OPEN);
	AUTO(close) int to = from < 0 ? from : spool__create(spool, stem, SUFFIX_TEMPORARY);
	AUTO(catalog__free) struct catalog *catalog = catalog__new();
	AUTO(reader__free) struct reader *reader = NULL;
	AUTO(writer__free) struct writer *writer = NULL;
	int err = to < 0 ? to : reader__new(from, path, NULL, 0, &reader);

	err = err ?: writer__new(to, path, reader__info(reader), catalog, &writer);
	err = err ?: reader__run(reader, catalog, writer__sink(writer));
	if (err)
		return err;
	const struct read_outcome *outcome = reader__outcome(reader);

	if (!reader__info(reader)->start_ns && !outcome->end_ns)
		return -ENODATA;
	if (outcome->damaged_chunks || outcome->unknown_records)
		return -EILSEQ;
	return writer__finish(writer, outcome->end_ns) ?: fdatasync(to) ? -errno : 0;
}

static bool recover(const struct spool *spool, const struct stem *stem)
{
	AUTO(free) char *path = spool__path(spool, stem, SUFFIX_OPEN);
	int64_t size = spool__size(spool, stem, SUFFIX_OPEN);

	if (size < 0)
		return false;
	/* With a finished twin, an earlier recovery got as far as its last step. */
	bool is_needless = !size || spool__size(spool, stem, SUFFIX_FINISHED) >= 0;
	int err = is_needless ? -ENODATA : copy_recording(spool, stem, path);

	err = err ?: spool__rename(spool, stem, SUFFIX_TEMPORARY, SUFFIX_FINISHED);
	spool__remove(spool, stem, SUFFIX_TEMPORARY);
	if (!err || err == -ENODATA)
		spool__remove(spool, stem, SUFFIX_OPEN);
	else if (spool__rename(spool, stem, SUFFIX_OPEN, SUFFIX_FINISHED))
		return false;
	if (err != -ENODATA)
		log_info("Recovered %s%s, which an earlier agent left open%s.", stem->text,
			 SUFFIX_FINISHED, err ? ", as it was" : "");
	return err != -ENODATA;
}

uint64_t recover_spool(const struct spool *spool)
{
	AUTO(stems__release) struct stems stems = { 0 };
	uint64_t count = 0;

	spool__list(spool, SUFFIX_TEMPORARY, &stems);
	vec_for_each(stem, &stems)
		spool__remove(spool, stem, SUFFIX_TEMPORARY);
	spool__list(spool, SUFFIX_OPEN, &stems);
	vec_for_each(stem, &stems)
		count += recover(spool, stem);
	spool__list(spool, SUFFIX_UNSENT, &stems);
	vec_for_each(stem, &stems)
		if (spool__size(spool, stem, SUFFIX_FINISHED) < 0)
			spool__remove(spool, stem, SUFFIX_UNSENT);
	return count;
}
