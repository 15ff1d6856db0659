#include <stdlib.h>

#include "recording/reader.h"

struct reader_source {
	struct source source;
	struct reader *reader;
};

static int run(struct source *source, struct catalog *catalog, struct sink *sink)
{
	return reader__run(container_of(source, struct reader_source, source)->reader, catalog,
			   sink);
}

static void release(struct source *source)
{
	struct reader_source *self = container_of(source, struct reader_source, source);

	reader__free(self->reader);
	free(self);
}

int reader__open(const struct opened_file *file, struct source **out)
{
	struct reader *reader;
	int err = reader__new(file->fd, file->name, file->head, file->head_size, &reader);

	if (err)
		return err;
	struct reader_source *self = xmalloc(sizeof(*self));

	*self = (struct reader_source){
		{ reader__info(reader), reader__outcome(reader), run, release }, reader
	};
	*out = &self->source;
	return 0;
}
