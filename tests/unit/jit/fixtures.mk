JIT_SEEDS := $(OUT)/unit/jit/seeds

$(filter $(OUT)/unit/jit/%,$(UNIT_TESTS)): | $(JIT_SEEDS)/jitdump

$(JIT_SEEDS)/jitdump: tests/fixtures/runtimes/make_seeds.py
	$(call step,SEED)
	$(Q)/usr/bin/python3 -B $< $(@D)
