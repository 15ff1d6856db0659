# libFuzzer targets, under ASan and UBSan; scripts/fuzz runs them.
FUZZ_FLAGS := $(SANITIZE) -fsanitize=fuzzer-no-link
FUZZ_SOURCES := $(wildcard tests/fuzz/*_fuzz.c)
FUZZ_LIBRARY := $(filter-out user/cli/% user/capture/% user/tui/% user/output/html% user/output/svg%, \
	$(SOURCES)) $(filter user/capture/walkers/%,$(SOURCES)) $(filter tests/unit/perfdata/%,$(SUPPORT))

.PHONY: fuzz
fuzz: $(FUZZ_SOURCES:tests/fuzz/%_fuzz.c=$(OUT)/fuzz/%)

$(OUT)/fuzz/obj/%.o: %.c
	$(call step,CC)
	$(Q)$(CLANG) $(BASE_CFLAGS) -Wno-gnu -Itests/unit $(FUZZ_FLAGS) -MD -MP -c -o $@ $<

$(OUT)/fuzz/obj/libtruestack.a: $(FUZZ_LIBRARY:%.c=$(OUT)/fuzz/obj/%.o)
	$(call step,AR)
	$(Q)rm -f $@ && $(AR) qcs $@ $^

$(FUZZ_SOURCES:tests/fuzz/%_fuzz.c=$(OUT)/fuzz/%): $(OUT)/fuzz/%: \
		$(OUT)/fuzz/obj/tests/fuzz/%_fuzz.o $(OUT)/fuzz/obj/libtruestack.a
	$(call step,LINK)
	$(Q)$(CLANG) $(SANITIZE) -fsanitize=fuzzer $(FUZZ_WRAPS) -o $@ $^ -lcmocka $(LIBS)

$(OUT)/fuzz/perfdata: FUZZ_WRAPS := -Wl,--wrap=kallsyms_text__read

-include $(patsubst %.c,$(OUT)/fuzz/obj/%.d,$(FUZZ_LIBRARY) $(FUZZ_SOURCES))
