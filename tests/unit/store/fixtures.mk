STORE_FIXTURES := $(OUT)/unit/store/fixtures
store_flags_a     := -Wl,--build-id=0xaa112233445566778899aabbccddeeff00112233
store_flags_b     := -Wl,--build-id=0xbb112233445566778899aabbccddeeff00112233
store_flags_short := -Wl,--build-id=0xcc11223344556677
store_flags_md5   := -Wl,--build-id=0xdd112233445566778899aabbccddee00
store_flags_long  := -Wl,--build-id=0xee$(subst x,112233445566778899aabbccdd,xxx)
store_flags_none  := -Wl,--build-id=none
store_flags_none2 := -Wl,--build-id=none -O0
store_flags_twin  := $(store_flags_a) -falign-functions=256
store_flags_ko    := -r -Wl,--build-id=0x77112233445566778899aabbccddeeff00112233

$(filter $(OUT)/unit/store/%,$(UNIT_TESTS)): | \
	$(addprefix $(STORE_FIXTURES)/,a b short md5 long none none2 twin ko)

$(STORE_FIXTURES)/%: tests/fixtures/store/program.c
	$(call step,CC)
	$(Q)gcc -g -O2 $(store_flags_$*) -o $@ $<
	$(Q)objcopy --only-keep-debug $@ $@.debug
	$(Q)objcopy --strip-unneeded --add-gnu-debuglink=$@.debug $@ $@.stripped
