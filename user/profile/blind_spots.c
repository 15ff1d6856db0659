#include "profile/blind_spots.h"

#include <errno.h>
#include <unistd.h>

#include "debuginfo/debug_object.h"
#include "profile/debug_packages.h"
#include "store/identity.h"

struct spot_key {
	uint32_t dso, lack, miss;
};

static void count(struct blind_spots *spots, struct spot_key key, uint32_t entry, bool is_innermost)
{
	const struct profile *profile = spots->profile;
	uint64_t samples = profile->amounts.items[entry].samples;

	spots->index.item_size = sizeof(key);
	uint32_t id = intern__add(&spots->index, &key);

	if (id == spots->count)
		vec_push(spots, (struct blind_spot){ key.dso, key.lack, key.miss });
	struct blind_spot *spot = &spots->items[id];

	if (spot->latest == entry + 1)
		return;
	spot->latest = entry + 1;
	if (profile->totals[profile__counter_of(profile, entry)].counter.weighing == WEIGH_SPANS) {
		spot->waits += samples;
		return;
	}
	spot->samples += samples;
	spot->self += is_innermost ? samples : 0;
}

static void count_unnamed(struct blind_spots *spots, uint32_t entry)
{
	const struct profile *profile = spots->profile;
	uint32_t leaf = profile__entry(profile, entry).stack, user_dso = 0;

	for (uint32_t id = leaf; id; id = paths__step(&profile->stacks, id).parent) {
		struct named_frame named = profile__leaf(profile, id);
		uint32_t look = names__function(&profile->names, named.function).look;
		struct frame frame = catalog__frame(spots->catalog, named.frame);

		if (named.end == STACK_NO_UNWIND_INFO)
			count(spots, (struct spot_key){ user_dso, LACK_UNWIND_INFO }, entry, false);
		if (look != LOOK_TRUNCATED && frame.miss)
			count(spots, (struct spot_key){ frame.dso, LACK_NAME, frame.miss }, entry,
			      id == leaf);
		if (look != LOOK_TRUNCATED && frame.role == FRAME_UNKNOWN_RUNTIME)
			count(spots, (struct spot_key){ frame.dso, LACK_RUNTIME }, entry,
			      id == leaf);
		user_dso = look == LOOK_KERNEL ? 0 : frame.dso;
	}
}

void blind_spots__add_unnamed(struct blind_spots *spots)
{
	for (uint32_t entry = 0; entry < spots->profile->entries.count; entry++)
		count_unnamed(spots, entry);
}

void blind_spots__check_line(struct blind_spots *spots, uint32_t entry, struct named_frame frame)
{
	if (!frame.file)
		count(spots,
		      (struct spot_key){ catalog__frame(spots->catalog, frame.frame).dso,
					 LACK_LINE },
		      entry, false);
}

void blind_spots__add_lineless(struct blind_spots *spots)
{
	const struct profile *profile = spots->profile;

	for (uint32_t entry = 0; entry < profile->entries.count; entry++)
		blind_spots__check_line(
			spots, entry, profile__leaf(profile, profile__entry(profile, entry).stack));
}

struct verdict {
	const char *reason, *fix;
	bool wants_debug_file;
};

static const struct verdict mismatch = {
	"build_id_mismatch",
	"Only files of another build were found. Give the recorded build to `truestack cache add`, or to --symfs or --vmlinux."
};
static const struct verdict missing = {
	"missing",
	"The file was not found. Give it to `truestack cache add` or --symfs, set DEBUGINFOD_URLS, or run `truestack archive` where it is."
};

/* What a recording says for itself, and no file can mend. */
static const struct verdict by_miss[MISS_COUNT] = {
	[MISS_NO_MAPPING] = { "no_mapping",
			      "These addresses are outside every known mapping; most end a stack that was cut." },
	[MISS_ANONYMOUS] = { "anonymous",
			     "Make the runtime name the code that it generates: DOTNET_PerfMapEnabled=3, erl +JPperf map." },
	[MISS_FUNCTION_UNREAD] = { "function_unread",
				   "These functions were gone, or could not be read in time. Record for longer." },
	[MISS_FILE_GONE] = { "missing",
			     "The file was gone before it could be read. Keep it in place while recording." },
	[MISS_FILE_CHANGED] = { "build_id_mismatch",
				"The file was replaced by another before it could be read. Keep it in place while recording." },
	[MISS_FILE_UNREADABLE] = { "file_unreadable",
				   "The file could not be read, or not in time. Run the program from a local disk and record again." },
	[MISS_BAD_ELF] = { "bad_elf",
			   "The file is not ELF, is damaged or is past a limit. Check it with `readelf -h`." },
	[MISS_LOST_EVENTS] = { "lost_events",
			       "Mapping events were lost. Record again with a larger --ring-size." },
	[MISS_KERNEL_HIDDEN] = { "kernel_hidden",
				 "Run `sysctl kernel.kptr_restrict=1` and record again." },
	[MISS_DAMAGED] = { "damaged",
			   "Part of the recording is damaged. Copy it again from where it was made." },
	[MISS_UNKNOWN_RECORD] = { "unknown_record",
				  "A later version made the recording. Read it with that version." },
};

/* What can be found of an object now. */
struct findings {
	int binary, debug; /* zero, or finder__open's error */
	bool has_dwarf, is_kernel;
};

static struct findings look_for(struct finder *finder, const struct catalog *catalog, uint32_t dso)
{
	bool is_kernel = dso_kind__is_kernel(catalog__dso(catalog, dso).kind);
	AUTO(close) int debug = open_dso(finder, catalog, dso, WANT_DEBUG);
	AUTO(close) int binary = is_kernel ? -ENOENT : open_dso(finder, catalog, dso, WANT_BINARY);
	struct identity identity;

	return (struct findings){
		.binary = binary < 0 ? binary : 0,
		.debug = debug < 0 ? debug : 0,
		.has_dwarf = debug >= 0 && !identity__read(debug, &identity) && identity.has_dwarf,
		.is_kernel = is_kernel,
	};
}

static struct verdict judge_name(const struct blind_spot *spot, struct findings found)
{
	bool could_be_found = spot->build_id.size && spot->miss >= MISS_FILE_GONE &&
			      spot->miss <= MISS_FILE_UNREADABLE;

	if (spot->miss != MISS_NO_SYMBOL && !could_be_found)
		return by_miss[spot->miss].reason ? by_miss[spot->miss]
						  : (struct verdict){ miss__name(spot->miss), "" };
	if (found.debug == -ESTALE || (found.binary == -ESTALE && could_be_found))
		return mismatch;
	if (found.is_kernel && !could_be_found)
		return (struct verdict){
			"stripped",
			"kallsyms has no name for this code. For the kernel itself, --vmlinux may."
		};
	if (found.binary && (could_be_found || !found.debug))
		return missing;
	if (!found.debug)
		return (struct verdict){
			"stripped",
			"Its symbol table leaves this code out. Link it without -x or -s, and give assembly functions a .size."
		};
	return (struct verdict){
		"stripped",
		"Install its debug package, set DEBUGINFOD_URLS, or give an unstripped copy to `truestack cache add`.",
		true
	};
}

static struct verdict judge_line(const struct blind_spot *spot, enum dso_kind kind,
				 struct findings found)
{
	bool is_generated =
		kind == DSO_MODULE && !spot->build_id.size && *spot->path == '[' && found.debug;

	if (dso_kind__has_no_file(kind) || is_generated)
		return (struct verdict){ "no_file",
					 "This code is in no file, so nothing holds its lines." };
	if (found.has_dwarf)
		return (struct verdict){
			"not_covered",
			"Its debug information leaves this code out, as it does PLT stubs and whatever was built without -g."
		};
	if (found.debug == -ESTALE || found.binary == -ESTALE)
		return mismatch;
	if (kind == DSO_MODULE || kind == DSO_VDSO)
		return (struct verdict){
			"no_debug_info",
			"Install the kernel's debug package, or give a copy with debug information to `truestack cache add`."
		};
	if (kind == DSO_KERNEL)
		return (struct verdict){
			"no_debug_info",
			"Install the kernel's debug package, or name its image with --vmlinux."
		};
	if (found.binary)
		return missing;
	return (struct verdict){
		"no_debug_info",
		"Build it with -g, install its debug package, or set DEBUGINFOD_URLS.", true
	};
}

static struct verdict judge(const struct blind_spot *spot, const struct catalog *catalog,
			    struct finder *finder)
{
	enum dso_kind kind = catalog__dso(catalog, spot->dso).kind;

	if (spot->lack == LACK_UNWIND_INFO)
		return (struct verdict){
			"no_unwind_info",
			kind == DSO_ANON
				? "The instructions of this generated code do not show its caller."
				: "Stacks stop here. Build it with -fasynchronous-unwind-tables or -fno-omit-frame-pointer."
		};
	if (spot->lack == LACK_RUNTIME)
		return (struct verdict){
			"unknown_runtime",
			"This version or build of the interpreter is not known, so only its native frames are shown. `truestack doctor` lists the known ones."
		};
	struct findings found = look_for(finder, catalog, spot->dso);

	return spot->lack == LACK_LINE ? judge_line(spot, kind, found) : judge_name(spot, found);
}

static int compare_spots(const void *left, const void *right)
{
	const struct blind_spot *a = left, *b = right;
	int order = compare_u64(b->samples, a->samples) ?: compare_u64(b->self, a->self);

	order = order ?: compare_u64(b->waits, a->waits);
	order = order ?: compare_u64(a->dso, b->dso);
	return order ?: compare_u64(a->lack, b->lack) ?: compare_u64(a->miss, b->miss);
}

void blind_spots__explain(struct blind_spots *spots, struct finder *finder)
{
	struct packaged_file files[MAX_BLIND_SPOTS];
	struct blind_spot *wanting[MAX_BLIND_SPOTS];
	size_t count = 0;

	vec_sort(spots, compare_spots);
	spots->left_out = spots->count - min_u64(spots->count, MAX_BLIND_SPOTS);
	spots->count -= spots->left_out;
	vec_for_each(spot, spots) {
		struct dso dso = catalog__dso(spots->catalog, spot->dso);

		spot->name = catalog__string(spots->catalog, dso.name);
		spot->path = catalog__string(spots->catalog, dso.path);
		if (!build_id__is_digest(&dso.build_id))
			spot->build_id = dso.build_id;
		struct verdict verdict = judge(spot, spots->catalog, finder);

		spot->reason = verdict.reason;
		spot->fix = verdict.fix;
		if (!verdict.wants_debug_file)
			continue;
		wanting[count] = spot;
		files[count++] = (struct packaged_file){ spot->path, spot->build_id };
	}
	debug_packages__advise(files, count);
	for (size_t i = 0; i < count; i++) {
		wanting[i]->advice = files[i].advice;
		wanting[i]->fix = files[i].advice ?: wanting[i]->fix;
	}
}

void blind_spots__release(struct blind_spots *spots)
{
	vec_for_each(spot, spots)
		free(spot->advice);
	intern__clear(&spots->index);
	vec_free(spots);
}
