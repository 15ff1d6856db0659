# The product under ThreadSanitizer, for the `threads` stage of scripts/test.
# It warns that it cannot follow fences. Ours pair with the BPF programs, not with threads.
TSAN_FLAGS   := -O1 -g -fsanitize=thread -Wno-tsan
TSAN_OBJECTS := $(SOURCES:%.c=$(OUT)/tsan/%.o)

.PHONY: tsan
tsan: $(OUT)/tsan/truestack

# The ordinary object stands for the generated and included files that its source needs.
$(OUT)/tsan/%.o: %.c $(OUT)/obj/%.o
	$(call step,CC)
	$(Q)$(CC) $(BASE_CFLAGS) $(TSAN_FLAGS) -c -o $@ $<

$(OUT)/tsan/truestack: $(TSAN_OBJECTS)
	$(call step,LINK)
	$(Q)$(CC) $(TSAN_FLAGS) -o $@ $^ $(LIBS)
