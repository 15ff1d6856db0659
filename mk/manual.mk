# The man page takes its commands and options from the program's --help.
$(OUT)/truestack.1: $(OUT)/truestack $(wildcard man/*)
	$(call step,GEN)
	$(Q)man/make-page $< > $@
