/* The input is a JVM's memory from address 0, with the addresses of its tables at 8 and 16, and a
 * counter at 24. */
#include <sys/mman.h>
#include <unistd.h>

#include "jit/java_name.h"
#include "jit/jvm_code.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	int fd = memfd_create("memory", MFD_CLOEXEC);
	AUTO(free) char *text = xstrndup(size ? (const char *)bytes : "", min_u64(size, 64));
	struct java_scope scopes[JAVA_MAX_INLINE_DEPTH];
	struct jit_code code;

	free(java_method_name(text, text, text));
	if (write(fd, bytes, size) != (ssize_t)size)
		abort();
	struct jvm_code known = { 0 };

	jvm_code__start(&known, jvm__new(fd, (struct jvm_tables){ 8, 16, { 24 } }));
	for (uint64_t address = 0; known.jvm && address < size; address += size / 64 + 1) {
		struct jvm_moment now = { monotonic_ns() };

		jvm_code__read(&known, address, now);
		if (!jvm_code__find(&known, address, now, &code))
			continue;
		if (code.start > address || !code.name[0])
			abort();
		jvm_blob__scopes_at(code.blob, address, false, scopes);
		jvm_code__read_method(&known, code.blob->method, now);
		const struct known_method *found = jvm_code__method(&known, code.blob->method, now);

		if (found)
			java_method__line(&found->method, address);
	}
	jvm_code__clear(&known);
	return 0;
}
