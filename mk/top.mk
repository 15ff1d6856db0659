# `truestack top`: ncurses, and a terminal description for machines that have none.
LIBS += -lncursesw -ltinfo
BASE_CFLAGS += -isystem $(OUT)/tui

$(OUT)/tui/fallback.terminfo.h: user/tui/fallback.terminfo
	$(call step,TIC)
	$(Q)tic -o $(@D) $<
	$(Q)infocmp -A $(@D) -Q2 -0 -q truestack-ansi | \
		sed -n 's/^b64:.*/#define FALLBACK_TERMINFO "&"/p' | grep . > $@

$(filter %/tui/terminal.o,$(OBJECTS) $(SANITIZED)): $(OUT)/tui/fallback.terminfo.h

# `truestack diff`: the assembler includes the page's sources, which dependency lists miss.
$(filter %/output/diff_html.o,$(OBJECTS) $(SANITIZED)): $(wildcard user/output/diff_page/*)
