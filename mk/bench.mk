# What scripts/bench runs beside the product.
.PHONY: bench
bench: $(OUT)/truestack $(OUT)/bench/replay $(OUT)/bench/load

$(OUT)/bench/%.o: user/%.c
	$(call step,CC)
	$(Q)$(CC) $(BASE_CFLAGS) $(HARDEN) $(CFLAGS) $(SPY) -MD -MP -c -o $@ $<

$(OUT)/bench/capture/capture.o $(OUT)/bench/capture/delivery.o: SPY := \
	$(foreach name,samples__new samples__record tracker__record,-D$(name)=spy_$(name))
$(OUT)/bench/cli/live.o: SPY := -Dcapture__stop=spy_capture__stop
SPIED := capture/capture.o capture/delivery.o cli/live.o

$(OUT)/bench/replay: $(OUT)/obj/tests/bench/replay.o $(SPIED:%=$(OUT)/bench/%) \
		$(filter-out $(SPIED:%=$(OUT)/obj/user/%),$(OBJECTS))
	$(call step,LINK)
	$(Q)$(CC) $(CFLAGS) -static-pie -Wl,--gc-sections -o $@ $^ $(LIBS)

$(OUT)/bench/load: tests/bench/load.cc
	$(call step,CXX)
	$(Q)$(CXX) -std=c++17 -O2 -Wall -Werror -pthread -o $@ $<

-include $(OUT)/obj/tests/bench/replay.d $(SPIED:%.o=$(OUT)/bench/%.d)
