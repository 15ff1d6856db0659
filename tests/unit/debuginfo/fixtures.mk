DEBUGINFO_FIXTURES := $(OUT)/unit/debuginfo/fixtures
debuginfo_flags_vmlinux   := -static -nostdlib -mcmodel=kernel -Wl,-e,_stext,-Ttext=0xffffffff81000000
debuginfo_flags_module.ko := -r -nostdlib -gz=zlib
debuginfo_flags_dwarf4.so := -shared -nostdlib -fPIC -gdwarf-4

$(filter $(OUT)/unit/debuginfo/%,$(UNIT_TESTS)): | \
	$(addprefix $(DEBUGINFO_FIXTURES)/,vmlinux module.ko dwarf4.so split-4.so split-5.so)

$(DEBUGINFO_FIXTURES)/%: tests/fixtures/lines/kernel.c
	$(call step,CC)
	$(Q)gcc -O2 -g -fno-pie -fcf-protection=none -fno-toplevel-reorder -falign-functions=16 \
		-Wl,--build-id=0x0102 $(debuginfo_flags_$*) -o $@ $<

# For the fuzzer: a library with the sections of its own .dwp.
$(DEBUGINFO_FIXTURES)/split-%.so: tests/fixtures/lines/kernel.c
	$(call step,CC)
	$(Q)clang -O2 -gdwarf-$* -gsplit-dwarf -ffunction-sections -fPIC -c -o $@.o $<
	$(Q)gcc -shared -nostdlib -o $@ $@.o && llvm-dwp -o $@.dwp $@.dwo
	$(Q)for name in $$(readelf -SW $@.dwp | grep -o '\.debug_[a-z_.]*'); do \
		objcopy --dump-section $$name=$@.part $@.dwp $@.o && \
		objcopy --add-section $$name=$@.part $@ || exit; done
