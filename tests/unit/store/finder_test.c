#include "store/finder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "store/digest.h"
#include "store/identity.h"
#include "system/io.h"
#include "store/sandbox.h"
#include "system/kallsyms.h"

#define A_ID "aa112233445566778899aabbccddeeff00112233"
#define A_LINK ".build-id/aa/112233445566778899aabbccddeeff00112233"
#define KO_ID "77112233445566778899aabbccddeeff00112233"
#define KO_LINK ".build-id/77/112233445566778899aabbccddeeff00112233"
#define KERNEL "[kernel.kallsyms]"

static const struct search_options plain, symfs = { .symfs = "root" };

/* A path that starts with `.` is in the sandbox. */
static int find_sized(const struct search_options *options, enum wanted_kind kind, const char *path,
		      const char *hex, uint64_t size)
{
	AUTO(finder__free) struct finder *finder = finder__new(options);
	AUTO(free) char *absolute = xasprintf("%s%s", getenv("HOME"), path + !!path[0]);
	struct wanted_file wanted = { kind, path[0] == '.' ? absolute : path, .size = size };

	assert_true(!*hex || build_id__parse(hex, strlen(hex), &wanted.build_id));
	return finder__open(finder, &wanted);
}

static int find(const struct search_options *options, enum wanted_kind kind, const char *path,
		const char *hex)
{
	return find_sized(options, kind, path, hex, 0);
}

#define assert_found(fd, expected)                                         \
	do {                                                               \
		AUTO(close) int found = (fd);                              \
		assert_in_range(found, 0, INT_MAX);                        \
		assert_int_equal(lseek(found, 0, SEEK_CUR), 0);            \
		shell("cmp /proc/%d/fd/%d %s", getpid(), found, expected); \
	} while (0)

static void the_recorded_path_must_hold_the_recorded_build(void **state)
{
	assert_int_equal(find(&plain, WANT_BINARY, "./p", A_ID), -ENOENT);
	shell("put $F/a p");
	assert_found(find(&plain, WANT_BINARY, "./p", A_ID), "$F/a");
	assert_found(find(&plain, WANT_DEBUG, "./p", A_ID), "$F/a");
	shell("put $F/b p");
	assert_int_equal(find(&plain, WANT_BINARY, "./p", A_ID), -ESTALE);
	assert_int_equal(find(&plain, WANT_DEBUG, "./p", A_ID), -ESTALE);
	shell("put $F/none p");
	assert_int_equal(find(&plain, WANT_BINARY, "./p", A_ID), -ESTALE);
	shell("put $F/a.debug p");
	assert_int_equal(find(&plain, WANT_BINARY, "./p", A_ID), -ENOENT);
}

static void special_files_are_never_opened(void **state)
{
	shell("mkfifo fifo; ln -s /dev/zero device; mkdir folder; ln -s loop loop");
	const char *paths[] = {
		"./fifo", "./device", "./folder", "./loop", "/proc/self/exe/x", ""
	};

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		assert_int_equal(find(&plain, WANT_DEBUG, paths[i], A_ID), -ENOENT);
	assert_int_equal(open_regular(AT_FDCWD, "/proc/self/status"), -ENOEXEC);
}

static void build_ids_of_any_length_match_as_perf_stores_them(void **state)
{
	static const struct {
		const char *file, *on_disk, *recorded;
	} cases[] = {
		{ "short", "cc/11223344556677", "cc11223344556677" },
		{ "short", "cc/11223344556677", "cc11223344556677000000000000000000000000" },
		{ "md5", "dd/112233445566778899aabbccddee00", "dd112233445566778899aabbccddee00" },
		{ "md5", "dd/112233445566778899aabbccddee00",
		  "dd112233445566778899aabbccddee0000000000" },
		{ "long", "ee/$n$n$n", "ee112233445566778899aabbccdd112233445566" },
		{ "long", "ee/$n$n$n",
		  "ee112233445566778899aabbccdd112233445566778899aabbccdd1122334455" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		shell("n=112233445566778899aabbccdd; put $F/%s.debug root/usr/lib/debug/.build-id/%s.debug; cp $F/%s.debug want",
		      cases[i].file, cases[i].on_disk, cases[i].file);
		assert_found(find(&symfs, WANT_DEBUG, "/gone", cases[i].recorded), "want");
	}
	shell("put $F/a p; put $F/short q");
	assert_int_equal(find(&plain, WANT_BINARY, "./p", "aa11223344556677"), -ESTALE);
	assert_int_equal(
		find(&plain, WANT_BINARY, "./q", "cc11223344556677000000000000000000000001"),
		-ESTALE);
}

static void a_debuglink_is_followed_to_the_same_build_only(void **state)
{
	const char *places[] = { "bin/a.debug", "bin/.debug/a.debug", "usr/lib/debug/bin/a.debug" };

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		shell("rm -rf root; put $F/a.stripped root/bin/p; put $F/b.debug root/%s",
		      places[i]);
		assert_int_equal(find(&symfs, WANT_DEBUG, "/bin/p", A_ID), -ESTALE);
		shell("put $F/a.debug root/%s", places[i]);
		assert_found(find(&symfs, WANT_DEBUG, "/bin/p", A_ID), "$F/a.debug");
	}
	shell("put $F/a.stripped a.debug");
	assert_int_equal(find(&plain, WANT_DEBUG, "./a.debug", A_ID), -ENOENT);
}

static void a_debug_file_of_another_program_with_the_same_id_is_not_used(void **state)
{
	shell("put $F/a.stripped p; put $F/twin.debug a.debug");
	assert_int_equal(find(&plain, WANT_DEBUG, "./p", A_ID), -ESTALE);
}

static void dwarf_is_preferred_to_a_symbol_table(void **state)
{
	shell("mkdir root; strip -g -o root/p $F/a");
	assert_found(find(&symfs, WANT_DEBUG, "/p", A_ID), "root/p");
	shell("put $F/a.debug root/usr/lib/debug/" A_LINK ".debug");
	assert_found(find(&symfs, WANT_DEBUG, "/p", A_ID), "$F/a.debug");
}

static struct build_id_text digest_of(const char *path)
{
	AUTO(close) int fd = open(path, O_RDONLY);
	struct build_id digest;

	assert_int_equal(digest_file(fd, &digest), 0);
	assert_true(build_id__is_digest(&digest));
	return build_id__format(&digest);
}

static void a_file_without_a_build_id_is_matched_by_content(void **state)
{
	shell("put $F/none.stripped p; put $F/none.debug none.debug");
	struct build_id_text digest = digest_of("p");

	assert_found(find(&plain, WANT_BINARY, "./p", digest.text), "p");
	assert_found(find(&plain, WANT_DEBUG, "./p", digest.text), "none.debug");
	shell("mv none.debug aside");
	assert_int_equal(find(&plain, WANT_DEBUG, "./p", digest.text), -ENOENT);
	assert_int_equal(find(&plain, WANT_DEBUG, "./p", ""), -ENOENT);
	shell("mv aside none.debug; echo >>none.debug");
	assert_int_equal(find(&plain, WANT_DEBUG, "./p", digest.text), -ESTALE);
	shell("printf x | dd of=p bs=1 seek=4200 conv=notrunc status=none");
	assert_int_equal(find(&plain, WANT_BINARY, "./p", digest.text), -ESTALE);
}

/* Recordings hold digests. The large file's value was computed from docs/files.md, in Python. */
static void digests_keep_their_values(void **state)
{
	shell("printf abc >small; truncate -s 1T large; printf abc >>large");
	assert_string_equal(digest_of("small").text,
			    "0064696765737431ba7816bf8f01cfea414140de5dae2223b00361a396177a9c");
	assert_string_equal(digest_of("large").text,
			    "0064696765737431d4793d5e12abbfa10ead4d54fc0b2cb30d9adf8a10bb1c33");
}

static void without_any_identity_only_the_path_is_used(void **state)
{
	shell("put $F/a p; mkdir root; put $F/a vmlinux");
	assert_found(find(&plain, WANT_BINARY, "./p", ""), "p");
	assert_int_equal(find_sized(&plain, WANT_BINARY, "./p", "", 1), -ENOENT);
	assert_int_equal(find(&symfs, WANT_BINARY, "./p", ""), -ENOENT);
	assert_int_equal(find(&plain, WANT_BINARY, KERNEL, ""), -ENOENT);
	assert_int_equal(find(&plain, WANT_KALLSYMS, KERNEL, ""), -ENOENT);
	assert_int_equal(find(&plain, WANT_BINARY, "[vdso]", ""), -ENOENT);
}

static void links_stay_below_symfs(void **state)
{
	shell("put $F/a outside; mkdir root; ln -s $PWD/outside root/p; ln -s ../outside root/q");
	assert_int_equal(find(&symfs, WANT_BINARY, "/p", A_ID), -ENOENT);
	assert_int_equal(find(&symfs, WANT_BINARY, "/q", A_ID), -ENOENT);
	assert_int_equal(find(&symfs, WANT_BINARY, "/../outside/", A_ID), -ENOENT);
	shell("put $F/a root$PWD/outside");
	assert_found(find(&symfs, WANT_BINARY, "/p", A_ID), "$F/a");
}

static void modules_are_found_however_they_are_packed(void **state)
{
	static const char *const packers[][2] = {
		{ "cat", "" }, { "gzip", ".gz" }, { "xz --check=crc32", ".xz" }, { "zstd", ".zst" }
	};

	for (size_t i = 0; i < ARRAY_SIZE(packers); i++) {
		shell("rm -rf root .debug; m=root/lib/modules; put $F/b $m/1/a-b.ko; mkdir -p $m/2/fs; echo a-b.ko: >$m/1/modules.dep; printf 'a.ko:\\nfs/a-b.ko%s: a.ko\\n' >$m/2/modules.dep; %s <$F/ko >$m/2/fs/a-b.ko%s",
		      packers[i][1], packers[i][0], packers[i][1]);
		assert_found(find(&symfs, WANT_BINARY, "[a_b]", KO_ID), "$F/ko");
		assert_found(find(&symfs, WANT_BINARY, "/lib/modules/2/fs/a-b.ko.xz", KO_ID),
			     "$F/ko");
		assert_int_equal(find(&symfs, WANT_BINARY, "[a]", KO_ID), -ENOENT);
		shell("mkdir -p .debug/" KO_LINK "; %s <$F/ko >.debug/" KO_LINK "/elf",
		      packers[i][0]);
		assert_found(find(&plain, WANT_BINARY, "[a_b]", KO_ID), "$F/ko");
	}
}

static void vmlinux_is_found_in_the_usual_places(void **state)
{
	const char *places[] = { "boot/vmlinux-6.1", "usr/lib/debug/boot/vmlinux-6.1",
				 "usr/lib/debug/lib/modules/6.1/vmlinux",
				 "lib/modules/6.1/build/vmlinux", "vmlinux" };

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		shell("rm -rf root; put $F/b root/boot/vmlinux-5.10; put $F/a root/%s", places[i]);
		assert_found(find(&symfs, WANT_DEBUG, KERNEL, A_ID), "$F/a");
	}
}

static void named_kernels_are_checked_and_kept_apart(void **state)
{
	const struct search_options named = { .vmlinux = "host",
					      .guest_vmlinux = "guest",
					      .kallsyms = "symbols",
					      .guest_kallsyms = "hidden" };

	shell("put $F/a host; put $F/b guest; echo 'ffff1000 T f' >symbols; echo '00000000 T f' >hidden");
	assert_found(find(&named, WANT_BINARY, KERNEL "_text", A_ID), "host");
	assert_found(find(&named, WANT_BINARY, "[guest.kernel.kallsyms]", ""), "guest");
	assert_int_equal(find(&named, WANT_BINARY, "[guest.kernel.kallsyms]", A_ID), -ESTALE);
	assert_int_equal(find(&named, WANT_BINARY, "/bin/gone", A_ID), -ENOENT);
	assert_found(find(&named, WANT_KALLSYMS, KERNEL, A_ID), "symbols");
	assert_int_equal(find(&named, WANT_KALLSYMS, "[guest.kernel.kallsyms]", A_ID), -ENOENT);
}

static void both_layouts_of_perfs_cache_are_read(void **state)
{
	shell("put $F/a.stripped .debug/p/" A_ID
	      "; mkdir -p .debug/.build-id/aa; ln -s ../../p/" A_ID " .debug/" A_LINK);
	assert_found(find(&plain, WANT_BINARY, "/gone", A_ID), "$F/a.stripped");
	shell("d=.debug/p/" A_ID "; rm $d; put $F/a.stripped $d/elf; put $F/a.debug $d/debug");
	assert_found(find(&plain, WANT_BINARY, "/gone", A_ID), "$F/a.stripped");
	assert_found(find(&plain, WANT_DEBUG, "/gone", A_ID), "$F/a.debug");
	shell("cd .debug/p/" A_ID "; rm debug; mv elf vdso");
	assert_found(find(&plain, WANT_BINARY, "[vdso]", A_ID), "$F/a.stripped");
	shell("put $F/b .debug/p/" A_ID "/vdso");
	assert_int_equal(find(&plain, WANT_BINARY, "[vdso]", A_ID), -ESTALE);

	shell("echo 'ffff1000 T f' >symbols; put symbols '.debug/" KERNEL "/" A_ID "'");
	assert_found(find(&plain, WANT_KALLSYMS, KERNEL, A_ID), "symbols");
	shell("rm -r .debug; put symbols '.debug/" KERNEL "/" A_ID "/kallsyms'");
	assert_found(find(&plain, WANT_KALLSYMS, KERNEL, A_ID), "symbols");
}

static void the_kallsyms_of_the_recorded_boot_is_preferred(void **state)
{
	AUTO(finder__free) struct finder *finder = finder__new(&plain);
	struct wanted_file wanted = { WANT_KALLSYMS, KERNEL, .reference = "_text" };

	build_id__parse(A_ID, strlen(A_ID), &wanted.build_id);
	shell("printf '0 A zero\\n1000 T _text\\n' >one; echo '2000 T _text' >two; put one .debug/" A_LINK
	      "; put two '.debug/" KERNEL "/" A_ID "'");
	assert_found(finder__open(finder, &wanted), "one");
	wanted.reference_address = 0x2000;
	assert_found(finder__open(finder, &wanted), "two");
}

static void the_running_vdso_serves_only_its_own_build(void **state)
{
	char hex[128] = "";

	shell("/usr/bin/python3 -c \"m = open('/proc/self/mem', 'rb'); a, b = (int(x, 16) for x in next(l for l in open('/proc/self/maps') if 'vdso' in l).split()[0].split('-')); m.seek(a); open('vdso', 'wb').write(m.read(b - a))\"; readelf -n vdso | awk '/Build ID/ { printf $3 }' >id");
	AUTO(close) int id = open("id", O_RDONLY);

	assert_true(read(id, hex, sizeof(hex) - 1) > 0);
	AUTO(close) int fd = find(&plain, WANT_BINARY, "[vdso]", hex);

	assert_true(fd >= 0);
	shell("nm -D /proc/%d/fd/%d | grep -q __vdso_clock_gettime", getpid(), fd);
	assert_int_equal(find(&plain, WANT_BINARY, "[vdso]", A_ID), -ESTALE);
}

static void the_running_kernel_never_stands_in_for_another(void **state)
{
	struct build_id running = kernel_build_id(NULL);

	assert_int_equal(find(&plain, WANT_KALLSYMS, KERNEL, A_ID), -ESTALE);
	assert_int_equal(find(&plain, WANT_KALLSYMS, "[guest.kernel.kallsyms]",
			      build_id__format(&running).text),
			 -ENOENT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SANDBOX_TEST(the_recorded_path_must_hold_the_recorded_build),
		SANDBOX_TEST(special_files_are_never_opened),
		SANDBOX_TEST(build_ids_of_any_length_match_as_perf_stores_them),
		SANDBOX_TEST(a_debuglink_is_followed_to_the_same_build_only),
		SANDBOX_TEST(a_debug_file_of_another_program_with_the_same_id_is_not_used),
		SANDBOX_TEST(dwarf_is_preferred_to_a_symbol_table),
		SANDBOX_TEST(a_file_without_a_build_id_is_matched_by_content),
		SANDBOX_TEST(digests_keep_their_values),
		SANDBOX_TEST(without_any_identity_only_the_path_is_used),
		SANDBOX_TEST(links_stay_below_symfs),
		SANDBOX_TEST(modules_are_found_however_they_are_packed),
		SANDBOX_TEST(vmlinux_is_found_in_the_usual_places),
		SANDBOX_TEST(named_kernels_are_checked_and_kept_apart),
		SANDBOX_TEST(both_layouts_of_perfs_cache_are_read),
		SANDBOX_TEST(the_kallsyms_of_the_recorded_boot_is_preferred),
		SANDBOX_TEST(the_running_vdso_serves_only_its_own_build),
		SANDBOX_TEST(the_running_kernel_never_stands_in_for_another),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
