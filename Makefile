# `make` builds build/truestack; `make unit` builds the unit tests. V=1 shows the commands.
VERSION := 0.1.0
OUT     ?= build
CLANG   ?= clang
STRIP_BPF ?= llvm-strip
BPFTOOL ?= $(shell PATH="$$PATH:/usr/sbin:/sbin" command -v bpftool || echo bpftool)
CFLAGS  ?= -O2 -g -flto=auto

WARNINGS := -Wall -Wextra -Werror -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	-Wno-unused-parameter -Wno-missing-field-initializers
BASE_CFLAGS := -std=gnu17 -D_GNU_SOURCE -DTRUESTACK_VERSION=$(VERSION) $(WARNINGS) \
	-Iuser -Iinclude -isystem $(OUT)/bpf
HARDEN   := -fstack-protector-strong -fPIE -ffunction-sections -fdata-sections
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
BPF_CFLAGS := -target bpf -std=gnu17 -O2 -g -D__TARGET_ARCH_x86 -Wall -Wextra -Werror \
	-Wno-unused-parameter -Iinclude -idirafter /usr/include/x86_64-linux-gnu
LIBS := -lbpf -ldw -lelf -liberty -lzstd -llzma -lbz2 -lz -lm -pthread

SOURCES   := $(sort $(shell find user -name '*.c'))
OBJECTS   := $(SOURCES:%.c=$(OUT)/obj/%.o)
# Unit tests link against an archive of the product and of their own support code.
SUPPORT   := $(sort $(shell find tests/unit -name '*.c' ! -name '*_test.c'))
SANITIZED := $(patsubst %.c,$(OUT)/san/%.o,$(filter-out user/cli/main.c,$(SOURCES)) $(SUPPORT))
UNIT_SOURCES := $(sort $(shell find tests/unit -name '*_test.c'))
UNIT_TESTS   := $(UNIT_SOURCES:tests/unit/%.c=$(OUT)/unit/%)

Q    := $(if $(V),,@)
step  = @mkdir -p $(@D)$(if $(V),,; printf '  %-5s %s\n' $(1) $@)

.PHONY: all unit clean print-cflags print-bpf-cflags
.DELETE_ON_ERROR:
.SECONDARY:

all: $(OUT)/truestack
unit: $(UNIT_TESTS)

$(OUT)/truestack: $(OBJECTS)
	$(call step,LINK)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -static-pie -Wl,--gc-sections -o $@ $^ $(LIBS)
	$(Q)! readelf -lWd $@ | grep -E 'INTERP|NEEDED' || { echo "$@ is not static" >&2; exit 1; }

$(OUT)/obj/%.o: %.c
	$(call step,CC)
	$(Q)$(CC) $(BASE_CFLAGS) $(HARDEN) $(CFLAGS) -MD -MP -c -o $@ $<

$(OUT)/bpf/%.bpf.o: bpf/%.bpf.c
	$(call step,BPF)
	$(Q)$(CLANG) $(BPF_CFLAGS) -MD -MP -c -o $@ $<
	$(Q)$(STRIP_BPF) -g $@

$(OUT)/bpf/%.skel.h: $(OUT)/bpf/%.bpf.o
	$(call step,SKEL)
	$(Q)$(BPFTOOL) gen skeleton $< name $(notdir $*)_bpf > $@

$(filter %/capture/producer.o %/capture/programs.o %/capture/walkers.o,$(OBJECTS) $(SANITIZED)): \
	$(OUT)/bpf/producer.skel.h $(OUT)/bpf/direct.skel.h
$(filter %/capture/walkers.o,$(OBJECTS) $(SANITIZED)): \
	$(patsubst %.bpf.c,$(OUT)/%.skel.h,$(wildcard bpf/walkers/*.bpf.c))
$(OUT)/bpf/syscall_names.h:
	$(call step,GEN)
	$(Q)$(CC) -dM -E -include asm/unistd_64.h -x c /dev/null | \
		sed -n 's/^#define __NR_\([^ ]*\) \(.*\)/{ "\1", \2 },/p' | sort > $@

$(filter %/capture/event_spec.o,$(OBJECTS) $(SANITIZED)): $(OUT)/bpf/syscall_names.h
$(filter %/capture/preemption.o,$(OBJECTS) $(SANITIZED)): $(OUT)/bpf/preemption.skel.h
$(filter %/capture/hazards.o,$(OBJECTS) $(SANITIZED)): $(OUT)/bpf/usercopy.skel.h

$(OUT)/san/%.o: %.c
	$(call step,CC)
	$(Q)$(CC) $(BASE_CFLAGS) -Itests/unit $(SANITIZE) -MD -MP -c -o $@ $<

$(OUT)/san/libtruestack.a: $(SANITIZED)
	$(call step,AR)
	$(Q)rm -f $@ && $(AR) qcs $@ $^

$(OUT)/unit/%: $(OUT)/san/tests/unit/%.o $(OUT)/san/libtruestack.a
	$(call step,LINK)
	$(Q)$(CC) $(SANITIZE) -o $@ $^ -lcmocka $(LIBS)

# Rules and libraries of single features, and rules for the files that unit tests read.
-include $(wildcard mk/*.mk)
-include $(wildcard tests/unit/*/fixtures.mk)

print-cflags:
	@echo $(BASE_CFLAGS) -Itests/unit
print-bpf-cflags:
	@echo $(BPF_CFLAGS)

clean:
	rm -rf $(OUT)

-include $(OBJECTS:.o=.d) $(SANITIZED:.o=.d) $(UNIT_SOURCES:%.c=$(OUT)/san/%.d) \
	$(wildcard $(OUT)/bpf/*.d $(OUT)/bpf/walkers/*.d)
