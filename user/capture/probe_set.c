#include "capture/probe_set.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/log.h"
#include "base/near_words.h"
#include "capture/hooks.h"
#include "object/exits.h"
#include "object/probe_points.h"

#define MAX_SITES 256

DEFINE_AUTO(probe_set__free, struct probe_set)

/* Those of glibc, musl, jemalloc, tcmalloc and mimalloc. The last three have their own `new`. */
static const struct {
	const char *pattern;
	enum wire_heap_call call;
} heap_calls[] = {
	{ "malloc", WIRE_MALLOC },
	{ "?(p)valloc", WIRE_NEW },
	{ "_Zn[wa]m*nothrow*", WIRE_NEW },
	{ "_Zn[wa]m*", WIRE_THROWING_NEW },
	{ "?(_rjem_)malloc?(x)", WIRE_NEW },
	{ "mi_[mz]alloc?(_aligned)", WIRE_NEW },
	{ "?(_rjem_)calloc", WIRE_CALLOC },
	{ "?(_rjem_|mi_)r?(e)alloc?(x|_aligned)", WIRE_REALLOC },
	{ "@(memalign|aligned_alloc)", WIRE_MEMALIGN },
	{ "?(_rjem_)posix_memalign", WIRE_POSIX_MEMALIGN },
	{ "?(_rjem_|mi_)@(free|free_sized|dallocx|sdallocx)", WIRE_RELEASE },
	{ "_Zd[la]Pv*", WIRE_RELEASE },
};

struct search {
	struct probe_set *set;
	const struct event_spec *event;
	struct near_words near;
	bool has_malloc, is_stripped;
	VEC(uint64_t) throwing; /* ELF addresses */
};

static void add_site(struct probe_set *set, const struct probe_point *point,
		     enum wire_heap_call call)
{
	vec_for_each(site, &set->sites) {
		if (site->file_off != point->file_off)
			continue;
		site->call = min_u64(site->call, call);
		return;
	}
	if (set->sites.count < MAX_SITES)
		vec_push(&set->sites,
			 (struct probe_site){ point->file_off, point->semaphore_off, call });
}

static void match_event(void *context, const struct probe_point *point)
{
	struct search *search = context;
	const struct event_spec *event = search->event;

	if (!point->provider != (event->kind == EVENT_IS_UPROBE))
		return;
	AUTO(free)
	char *name = point->provider ? xasprintf("%s:%s", point->provider, point->name) : NULL;

	if (!strcmp(name ?: point->name, search->near.word))
		add_site(search->set, point, 0);
	near_words__offer(&search->near, name ?: point->name);
}

static void match_heap(void *context, const struct probe_point *point)
{
	struct search *search = context;

	if (point->provider || (!strstr(point->name, "alloc") && !strstr(point->name, "free") &&
				!strstr(point->name, "align") && strncmp(point->name, "_Z", 2)))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(heap_calls); i++) {
		if (fnmatch(heap_calls[i].pattern, point->name, FNM_EXTMATCH))
			continue;
		search->has_malloc |= strstr(point->name, "malloc") != NULL;
		add_site(search->set, point, heap_calls[i].call);
		if (heap_calls[i].call == WIRE_THROWING_NEW && search->throwing.count < MAX_SITES)
			vec_push(&search->throwing, point->vaddr);
		return;
	}
}

static void add_exit(void *set, uint64_t file_off)
{
	add_site(set, &(struct probe_point){ .file_off = file_off }, WIRE_NEW_EXIT);
}

/* A return probe replaces the return address, and an exception that meets it ends the program. */
static void add_exits(struct search *search, struct elf_file *elf)
{
	struct eh_frame eh = { 0 };

	eh_frame__load(&eh, elf);
	vec_for_each(vaddr, &search->throwing)
		exits__list(elf, &eh, *vaddr, add_exit, search->set);
	eh_frame__clear(&eh);
}

static int search_file(struct search *search,
		       void (*match)(void *context, const struct probe_point *point))
{
	struct stat status;

	if (search->set->fd < 0 || fstat(search->set->fd, &status))
		return -errno;
	struct elf_file elf = { .fd = search->set->fd, .size = status.st_size };
	int err = S_ISREG(status.st_mode) ? elf_file__open(&elf) : -ENOEXEC;

	if (!err)
		probe_points__list(&elf, match, search);
	search->is_stripped = !err && !elf_file__section(&elf, ".symtab");
	if (search->has_malloc && search->throwing.count)
		add_exits(search, &elf);
	vec_free(&search->throwing);
	elf_file__close(&elf);
	return err;
}

struct probe_set *probe_set__for_event(const struct producer *producer,
				       const struct event_spec *event, uint32_t index)
{
	AUTO(free)
	char *word = xasprintf("%s%s%s", event->provider, *event->provider ? ":" : "", event->what);
	AUTO(probe_set__free) struct probe_set *set = xcalloc(1, sizeof(*set));
	struct search search = { set, event, { word } };

	set->program = producer__event_program(producer, index);
	set->fd = open(event->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	int err = search_file(&search, match_event);
	AUTO(free) char *hint = near_words__hint(&search.near, "");

	if (err)
		log_error("cannot read %s for a probe: %s", event->path, strerror(-err));
	else if (!set->sites.count)
		log_error("%s has no %s `%s` that can be probed%s%s", event->path,
			  *event->provider ? "USDT marker" : "function", word,
			  search.is_stripped && !*event->provider
				  ? " (it is stripped, so only those that it exports can be)"
				  : "",
			  hint);
	return set->sites.count ? MOVE(set) : NULL;
}

struct probe_set *probe_set__for_heap(const struct producer *producer, int fd)
{
	AUTO(probe_set__free) struct probe_set *set = xmalloc(sizeof(*set));
	struct search search = { set };

	*set = (struct probe_set){ fd, producer__heap_program(producer),
				   producer__settings(producer)->has_sessions };
	search_file(&search, match_heap);
	return search.has_malloc ? MOVE(set) : NULL;
}

void probe_set__free(struct probe_set *set)
{
	close_auto(&set->fd);
	vec_free(&set->sites);
	free(set);
}

/* A session can ask for a return probe, so only functions may have one, never a marker. */
static int place_session(const struct probe_set *set, const char *path, int32_t pid,
			 struct probe_links *links)
{
	uint64_t offsets[MAX_SITES], cookies[MAX_SITES];
	/* BPF_LINK_CREATE's part of union bpf_attr, which is newer than the headers. */
	struct {
		uint32_t program, target, attach_type, flags;
		const void *path, *offsets, *semaphores, *cookies;
		uint32_t count, probe_flags, pid, unused;
	} request = { bpf_program__fd(set->program),
		      0,
		      UPROBE_SESSION,
		      0,
		      path,
		      offsets,
		      NULL,
		      cookies,
		      set->sites.count,
		      0,
		      pid < 0 ? 0 : pid };

	for (size_t i = 0; i < set->sites.count; i++) {
		offsets[i] = set->sites.items[i].file_off;
		cookies[i] = set->sites.items[i].call;
	}
	int fd = syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof(request));

	if (fd < 0)
		return -errno;
	vec_push(links, (struct probe_link){ NULL, fd });
	return 0;
}

static int place_one(const struct probe_set *set, const char *path, int32_t pid,
		     struct probe_site site, struct probe_links *links)
{
	LIBBPF_OPTS(bpf_uprobe_opts, options, .ref_ctr_offset = site.semaphore_off,
		    .bpf_cookie = site.call, .retprobe = site.call == WIRE_RETURN);
	struct bpf_link *link =
		bpf_program__attach_uprobe_opts(set->program, pid, path, site.file_off, &options);

	if (!link)
		return -errno;
	vec_push(links, (struct probe_link){ link, -1 });
	return 0;
}

int probe_set__place(const struct probe_set *set, int32_t pid, struct probe_links *links)
{
	AUTO(free) char *path = xasprintf("/proc/self/fd/%d", set->fd);
	int err = 0;

	if (set->is_session)
		return place_session(set, path, pid, links);
	vec_for_each(site, &set->sites) {
		if (!err && site->call && site->call < WIRE_RELEASE &&
		    site->call != WIRE_THROWING_NEW)
			err = place_one(set, path, pid,
					(struct probe_site){ site->file_off, 0, WIRE_RETURN },
					links);
		err = err ?: place_one(set, path, pid, *site, links);
	}
	return err;
}

void probe_links__release(struct probe_links *links)
{
	vec_for_each(it, links) {
		bpf_link__destroy(it->link);
		close_auto(&it->fd);
	}
	vec_free(links);
}
