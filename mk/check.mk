# The loop for everyday work: the product, and every unit test but the slowest.
SLOW_TESTS := $(OUT)/unit/unwind/stepping_test $(OUT)/unit/recording/reader_test
CHECKS     := $(addsuffix .check,$(filter-out $(SLOW_TESTS),$(UNIT_TESTS)))

.PHONY: check $(CHECKS)
check: all $(CHECKS)
	@echo '$(words $(CHECKS)) test programs passed'

$(CHECKS): %.check: unit
	$(Q)$* >$*.log 2>&1 || { cat $*.log; exit 1; }
