UNWIND_FIXTURES := $(OUT)/unit/unwind/fixtures
UNWIND_SOURCES  := tests/fixtures/unwind
UNWIND_CHAINS   := pie lld static static-pie no-tables m32 m32-static mold debug-frame musl
unwind_flags_pie        := -fPIE -pie -Wl,--discard-all
unwind_flags_lld        := -fuse-ld=lld -fno-pie -no-pie
unwind_flags_static     := -static
unwind_flags_static-pie := -static-pie
unwind_flags_no-tables  := -static -fno-asynchronous-unwind-tables -fno-unwind-tables
unwind_flags_mold       := -fuse-ld=mold
unwind_flags_debug-frame := -static -g -gz -fno-asynchronous-unwind-tables -Wl,--gc-sections \
	-ffunction-sections
unwind_flags_musl       := -static
unwind_flags_m32        := -m32
unwind_flags_m32-static := -m32 -static

$(filter $(OUT)/unit/unwind/%,$(UNIT_TESTS)): | $(UNWIND_CHAINS:%=$(UNWIND_FIXTURES)/chain-%) \
	$(UNWIND_FIXTURES)/jumps $(UNWIND_FIXTURES)/crypto

$(UNWIND_FIXTURES)/chain-%: $(UNWIND_SOURCES)/chain.c $(UNWIND_SOURCES)/bare.S
	$(call step,CC)
	$(Q)$(if $(findstring musl,$*),musl-gcc,gcc) -O2 -fomit-frame-pointer -pthread $(unwind_flags_$*) -o $@ $^

$(UNWIND_FIXTURES)/jumps: $(UNWIND_SOURCES)/jumps.cc
	$(call step,CXX)
	$(Q)g++ -O2 -static-pie -o $@ $<

$(UNWIND_FIXTURES)/crypto: $(UNWIND_SOURCES)/crypto.c
	$(call step,CC)
	$(Q)gcc -O2 -static -o $@ $< -lcrypto
