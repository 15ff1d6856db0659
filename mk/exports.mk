# The pages' sources are included by the assembler, which the compiler's dependency lists miss.
$(filter %/output/html.o %/output/html_page.o,$(OBJECTS) $(SANITIZED)): $(wildcard user/output/html/*)
$(filter %/output/svg.o,$(OBJECTS) $(SANITIZED)): $(wildcard user/output/svg/*)
