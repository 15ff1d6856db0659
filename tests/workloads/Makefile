# Programs with known call chains, for the end-to-end tests. They are built as distributions
# build, without frame pointers, but with every call in the source left as a call.

OUT := ../../build/workloads
CC := gcc
DIALECT := -std=gnu17 -D_GNU_SOURCE -Wall -Wextra -Werror
CFLAGS := $(DIALECT) -O2 -fomit-frame-pointer \
	-fno-inline -fno-optimize-sibling-calls -fno-ipa-icf -fno-ipa-cp -fno-ipa-sra \
	-fno-reorder-blocks-and-partition -fno-stack-protector -fno-stack-clash-protection

link-pie := -fPIE -pie
link-no-pie := -fno-PIE -no-pie
link-static := -static
link-static-pie := -fPIE -static-pie
link-m32 := -m32
link-lld := -fuse-ld=lld

CHAINS := $(addprefix chain-,pie no-pie static static-pie m32 lld)
SPINNERS := spin-a spin-b spin-b-static
LIBRARIES := liba.so libb.so libpages.so libtiny.so
SCENARIOS := life remap stacks waiter hostile
ALL := $(addprefix $(OUT)/,$(CHAINS) $(SPINNERS) $(LIBRARIES) $(SCENARIOS) \
	first second thread-exec plugin-host memfd-exec oracle oracle-m32 crowd heckler bpf-spin hasher \
	periodic faults)

BUILD = $(CC) $(CFLAGS) -o $@ $(filter %.c,$^)

.DELETE_ON_ERROR:
.PHONY: all print-cflags
all: $(ALL)

print-cflags:
	@echo $(DIALECT)

$(ALL): Makefile $(wildcard *.h) | $(OUT)

$(OUT):
	mkdir -p $@

$(OUT)/chain-%: chain.c
	$(BUILD) $(link-$*)

$(OUT)/spin-%: spinner.c hot.c
	$(BUILD) -DHOT=$*_hot

$(OUT)/spin-b-static: spinner.c hot.c
	$(BUILD) -DHOT=b_hot -static

$(OUT)/first: spinner.c hot.c
	$(BUILD) -DHOT=first_hot

$(OUT)/periodic $(OUT)/faults: $(OUT)/%: %.c
	$(BUILD)

$(OUT)/second: second.c
	$(BUILD)

$(OUT)/thread-exec: thread_exec.c
	$(BUILD) -static

$(OUT)/plugin-host: plugin_host.c
	$(BUILD)

$(OUT)/memfd-exec: memfd_exec.c
	$(BUILD)

$(OUT)/liba.so $(OUT)/libb.so: $(OUT)/lib%.so: hot.c
	$(BUILD) -shared -fPIC -DHOT=$*_hot

$(OUT)/libpages.so $(OUT)/libtiny.so: $(OUT)/lib%.so: %.c
	$(BUILD) -shared -fPIC -fno-toplevel-reorder

$(OUT)/life $(OUT)/remap $(OUT)/waiter $(OUT)/hostile: $(OUT)/%: %.c scenario.c
	$(BUILD)

$(OUT)/stacks: stacks.c scenario.c $(OUT)/libtiny.so
	$(BUILD) -L$(OUT) -ltiny -lcrypto -Wl,-rpath,'$$ORIGIN'

$(OUT)/oracle $(OUT)/crowd $(OUT)/heckler: $(OUT)/%: %.c
	$(BUILD)

$(OUT)/oracle-m32: oracle.c
	$(BUILD) -m32

$(OUT)/bpf-spin: bpf_spin.c
	$(BUILD)

$(OUT)/hasher: ../fixtures/store/program.c ../fixtures/store/hash.c
	$(BUILD) -g
