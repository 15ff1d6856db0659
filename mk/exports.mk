# The pages' sources are included by the assembler, which the compiler's dependency lists miss.
embedding = $(filter $(foreach name,$(1),%/output/$(name).o),$(OBJECTS) $(SANITIZED))
$(call embedding,html): $(wildcard user/output/html/*.*)
$(call embedding,html_page svg): $(wildcard user/output/html/common/*)
$(call embedding,svg): $(wildcard user/output/svg/*)
