# What scripts/compare-lines runs: the product's objects, asked about addresses instead of samples.
LOCATE := $(OUT)/tools/locate
LOCATE_OBJECT := $(OUT)/obj/tests/fixtures/lines/locate.o
unit: $(LOCATE)

$(LOCATE): $(LOCATE_OBJECT) $(filter-out %/cli/main.o,$(OBJECTS))
	$(call step,LINK)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -static-pie -Wl,--gc-sections -o $@ $^ $(LIBS)

-include $(LOCATE_OBJECT:.o=.d)
