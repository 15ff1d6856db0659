#include <errno.h>
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "cli/cache_fill.h"
#include "cli/usage.h"
#include "output/json.h"
#include "system/io.h"
#include "store/unpack.h"

#define MIN_ID_PREFIX 8

static const char help[] =
	"Usage: truestack cache ACTION [ARGUMENTS]\n\n"
	"Keeps binaries, debug files and kernel symbols by build-id, for later reports.\n"
	"The cache is $TRUESTACK_CACHE, else ~/.cache/truestack; under sudo, the invoking user's.\n\n"
	"Actions:\n"
	"  add FILE...            Copy in ELF files or modules, with their debug files;\n"
	"                         /proc/kallsyms stands for the running kernel\n"
	"  import ARCHIVE...      Copy in the files of a `truestack archive` or `perf archive`\n"
	"  list                   Show the entries, the most recently used first\n"
	"  remove WHAT...         Remove by build-id (8 digits or more), listed name, or file\n"
	"  gc                     Remove damaged entries, and the least recently used past the limit\n"
	"  limit [SIZE]           Show or set the limit (4G); with 0, `record` saves nothing\n\n"
	"Options:\n"
	"      --format FORMAT    For list: text or json\n"
	"      --all              For remove: every entry\n"
	"      --max-size SIZE    For gc: shrink to this size, once\n"
	"  -h, --help             Print this text\n";

static const struct option long_options[] = {
	{ "format", required_argument, NULL, 'f' },
	{ "all", no_argument, NULL, 'a' },
	{ "max-size", required_argument, NULL, 's' },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

struct request {
	struct cache *cache;
	char **words; /* after the action; ends with NULL */
	const char *format, *max_size;
	bool all;
};

static int fail(const struct cache *cache, int err)
{
	return log_fail(EXIT_FAILURE, "cannot use %s: %s", cache__path(cache), cache_error(err));
}

static int for_each_word(const struct request *request,
			 int (*run)(const struct cache *, const char *))
{
	int status = EXIT_SUCCESS;

	for (char **word = request->words; *word; word++)
		status = run(request->cache, *word) ? EXIT_FAILURE : status;
	return status;
}

static int run_add(const struct request *request)
{
	return for_each_word(request, cache_add_path);
}

static int run_import(const struct request *request)
{
	return for_each_word(request, cache_import_path);
}

static void list_as_json(const struct cache *cache, const struct file_set *set, uint64_t bytes)
{
	struct json json = { .out = stdout };

	json__open(&json, NULL, '{');
	json__string(&json, "path", cache__path(cache));
	json__u64(&json, "size", bytes);
	json__u64(&json, "limit", cache__limit(cache));
	json__open(&json, "entries", '[');
	vec_for_each(entry, &set->files) {
		json__open(&json, NULL, '{');
		json__string(&json, build_id__is_digest(&entry->id) ? "digest" : "build_id",
			     build_id__format(&entry->id).text);
		json__string(&json, "kind", role__name(entry->role));
		json__string(&json, "name", entry->name);
		json__u64(&json, "size", entry->size);
		json__string(&json, "sha256", entry->sha256.text);
		json__u64(&json, "used", entry->used_ns / NS_PER_SEC);
		json__close(&json, '}');
	}
	json__close(&json, ']');
	json__close(&json, '}');
	putchar('\n');
}

static void list_as_text(const struct cache *cache, const struct file_set *set, uint64_t bytes)
{
	vec_for_each(entry, &set->files) {
		time_t used = entry->used_ns / NS_PER_SEC;
		char day[32] = "";
		struct tm local;

		if (localtime_r(&used, &local))
			strftime(day, sizeof(day), "%F", &local);
		printf("%-40s  %-8s  %10s  %s  %s\n",
		       build_id__is_digest(&entry->id) ? "(no build-id)"
						       : build_id__format(&entry->id).text,
		       role__name(entry->role), format_size(entry->size).text, day, entry->name);
	}
	fflush(stdout);
	log_info("%zu file%s in %s: %s of %s.", set->files.count, set->files.count == 1 ? "" : "s",
		 cache__path(cache), format_size(bytes).text,
		 format_size(cache__limit(cache)).text);
}

static int run_list(const struct request *request)
{
	bool as_json = request->format && !strcmp(request->format, "json");
	struct file_set *set;
	uint64_t bytes = 0;

	if (request->format && !as_json && strcmp(request->format, "text"))
		return usage_error("cache", "--format is text or json, not '%s'", request->format);
	int err = cache__list(request->cache, &set);

	if (err)
		return fail(request->cache, err);
	vec_for_each(entry, &set->files)
		bytes += entry->size;
	(as_json ? list_as_json : list_as_text)(request->cache, set, bytes);
	return EXIT_SUCCESS;
}

static void tell_removed(const struct cache_removal *removed)
{
	log_info("Removed %lu file%s (%s).", removed->files, removed->files == 1 ? "" : "s",
		 format_size(removed->bytes).text);
}

/* For NULL, every entry is meant. */
static bool is_meant(const struct stored_file *entry, const char *word,
		     const struct build_id *of_file)
{
	struct stored_file named;

	if (!word || build_id__same_key(&entry->id, of_file))
		return true;
	stored_file__name(&named, word);
	return (!strchr(word, '/') && !strcmp(entry->name, named.name)) ||
	       (strlen(word) >= MIN_ID_PREFIX &&
		!strncasecmp(build_id__format(&entry->id).text, word, strlen(word)));
}

static int remove_word(struct cache *cache, const char *word)
{
	AUTO(close) int fd = word ? unpack_elf(open_regular(AT_FDCWD, word)) : -1;
	struct stored_file file = { .fd = fd };
	struct cache_removal removed = { 0 };
	struct file_set *set;
	int err = cache__list(cache, &set);

	if (fd >= 0)
		stored_file__identify(&file);
	vec_for_each(entry, &set->files) {
		if (!err && is_meant(entry, word, &file.id))
			err = cache__remove(cache, entry, &removed);
	}
	if (err)
		return fail(cache, err);
	if (word && !removed.files)
		return log_fail(EXIT_FAILURE, "%s is not in the cache; see `truestack cache list`",
				word);
	tell_removed(&removed);
	return EXIT_SUCCESS;
}

static int run_remove(const struct request *request)
{
	int status = request->all ? remove_word(request->cache, NULL) : EXIT_SUCCESS;

	for (char **word = request->words; *word; word++)
		status |= remove_word(request->cache, *word);
	return status;
}

static int read_size(const char *text, uint64_t *bytes)
{
	return text && parse_size(text, bytes)
		       ? usage_error("cache", "'%s' is not a size such as 500M or 4G", text)
		       : 0;
}

static int run_gc(const struct request *request)
{
	uint64_t limit = cache__limit(request->cache);
	struct cache_removal removed = { 0 };

	if (read_size(request->max_size, &limit))
		return EXIT_USAGE;
	int err = cache__remove_damaged(request->cache, &removed)
			  ?: cache__trim(request->cache, limit, &removed);

	if (err)
		return fail(request->cache, err);
	tell_removed(&removed);
	return EXIT_SUCCESS;
}

static int run_limit(const struct request *request)
{
	uint64_t limit = cache__limit(request->cache);
	struct cache_removal removed = { 0 };
	int err = 0;

	if (read_size(request->words[0], &limit))
		return EXIT_USAGE;
	if (request->words[0])
		err = cache__set_limit(request->cache, limit)
			      ?: cache__trim(request->cache, limit, &removed);
	if (err)
		return fail(request->cache, err);
	if (removed.files)
		tell_removed(&removed);
	puts(format_size(limit).text);
	return EXIT_SUCCESS;
}

static const struct action {
	const char *name;
	int (*run)(const struct request *request);
	const char *needs; /* at least one word, and what it is */
	int max_words;
} actions[] = {
	{ "add", run_add, "a file", INT_MAX },
	{ "import", run_import, "an archive", INT_MAX },
	{ "list", run_list },
	{ "remove", run_remove, "a build-id, a name, a file or --all", INT_MAX },
	{ "gc", run_gc },
	{ "limit", run_limit, NULL, 1 },
};

static int run_action(const struct action *action, struct request *request, int word_count)
{
	if ((request->format && action->run != run_list) ||
	    (request->all && action->run != run_remove) ||
	    (request->max_size && action->run != run_gc))
		return usage_error("cache", "that option is not for `cache %s`", action->name);
	if (action->needs && !word_count && !request->all)
		return usage_error("cache", "`cache %s` needs %s", action->name, action->needs);
	if (word_count > (request->all ? 0 : action->max_words))
		return usage_error("cache", "`cache %s` does not take '%s'", action->name,
				   request->words[word_count - 1]);
	AUTO(cache__free) struct cache *cache = cache__new();

	request->cache = cache;
	return action->run(request);
}

int cmd_cache(int argc, char **argv)
{
	struct request request = { 0 };

	for (int option; (option = getopt_long(argc, argv, ":h", long_options, NULL)) != -1;) {
		if (option == 'f')
			request.format = optarg;
		else if (option == 's')
			request.max_size = optarg;
		else if (option == 'a')
			request.all = true;
		else if (option == 'h')
			return fputs(help, stdout) == EOF;
		else
			return usage_bad_option(option, argv);
	}
	for (size_t i = 0; optind < argc && i < ARRAY_SIZE(actions); i++) {
		if (strcmp(argv[optind], actions[i].name))
			continue;
		request.words = argv + optind + 1;
		return run_action(&actions[i], &request, argc - optind - 1);
	}
	return usage_error("cache", "choose an action: add, import, list, remove, gc or limit");
}
