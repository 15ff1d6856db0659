# What scripts/bench runs beside the product.
WRAPPED := samples__new samples__record tracker__record capture__stop

.PHONY: bench
bench: $(OUT)/truestack $(OUT)/bench/replay $(OUT)/bench/load

$(OUT)/bench/replay: $(OUT)/obj/tests/bench/replay.o $(OBJECTS)
	$(call step,LINK)
	$(Q)$(CC) $(CFLAGS) -static-pie $(WRAPPED:%=-Wl,--wrap=%) -Wl,--gc-sections -o $@ $^ $(LIBS)

$(OUT)/bench/load: tests/bench/load.cc
	$(call step,CXX)
	$(Q)$(CXX) -std=c++17 -O2 -Wall -Werror -pthread -o $@ $<

-include $(OUT)/obj/tests/bench/replay.d
