DEBUGINFO_FIXTURES := $(OUT)/unit/debuginfo/fixtures
debuginfo_flags_vmlinux   := -static -nostdlib -mcmodel=kernel -Wl,-e,_stext,-Ttext=0xffffffff81000000
debuginfo_flags_module.ko := -r -nostdlib -gz=zlib
debuginfo_flags_dwarf4.so := -shared -nostdlib -fPIC -gdwarf-4

$(filter $(OUT)/unit/debuginfo/%,$(UNIT_TESTS)): | \
	$(addprefix $(DEBUGINFO_FIXTURES)/,vmlinux module.ko dwarf4.so)

$(DEBUGINFO_FIXTURES)/%: tests/fixtures/lines/kernel.c
	$(call step,CC)
	$(Q)gcc -O2 -g -fno-pie -fcf-protection=none -fno-toplevel-reorder -falign-functions=16 \
		-Wl,--build-id=0x0102 $(debuginfo_flags_$*) -o $@ $<
