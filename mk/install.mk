# `make install`, `make uninstall` and `make dist`, which docs/packaging.md describes.
PREFIX  ?= /usr/local
BINDIR  ?= $(PREFIX)/bin
UNITDIR ?= $(PREFIX)/lib/systemd/system
DIST    ?= $(OUT)/dist

# SOURCE:PLACE, under PREFIX.
SHARED_FILES := $(OUT)/truestack.1:share/man/man1/truestack.1 \
	completions/truestack.bash:share/bash-completion/completions/truestack \
	completions/_truestack:share/zsh/$(if $(filter /usr,$(PREFIX)),vendor-completions,site-functions)/_truestack \
	packaging/sysusers.conf:lib/sysusers.d/truestack.conf \
	$(foreach page,$(wildcard README.md CHANGELOG.md docs/*.md docs/guides/*.md),$(page):share/doc/truestack/$(page))
INSTALLED_UNIT = $(DESTDIR)$(UNITDIR)/truestack-agent.service

.PHONY: install uninstall dist dist-sources

install: $(OUT)/truestack $(OUT)/truestack.1
	$(Q)install -D -m 755 $< '$(DESTDIR)$(BINDIR)/truestack'
	$(Q)for pair in $(SHARED_FILES); do \
		install -D -m 644 "$${pair%:*}" '$(DESTDIR)$(PREFIX)'/"$${pair#*:}" || exit; done
	$(Q)sed 's|@BINDIR@|$(BINDIR)|' packaging/truestack-agent.service.in | \
		install -D -m 644 /dev/stdin '$(INSTALLED_UNIT)'

uninstall:
	$(Q)rm -f '$(DESTDIR)$(BINDIR)/truestack' '$(INSTALLED_UNIT)'
	$(Q)for pair in $(SHARED_FILES); do rm -f '$(DESTDIR)$(PREFIX)'/"$${pair#*:}"; done
	$(Q)rmdir '$(DESTDIR)$(PREFIX)'/share/doc/truestack/docs/guides \
		'$(DESTDIR)$(PREFIX)'/share/doc/truestack/docs \
		'$(DESTDIR)$(PREFIX)'/share/doc/truestack 2>/dev/null || true

# All of truestack's own code, for whoever wants to link it with other builds of the libraries.
$(OUT)/relink/truestack.o: $(OBJECTS)
	$(call step,LD)
	$(Q)$(CC) $(CFLAGS) -r -flinker-output=nolto-rel -Wl,--strip-debug -o $@ $^

$(OUT)/relink/relink: packaging/relink.in Makefile $(wildcard mk/*.mk)
	$(call step,GEN)
	$(Q)sed 's|@LIBS@|$(LIBS)|' $< > $@ && chmod 755 $@

# What is shipped is made by the script that is shipped, and its link map names the libraries.
$(OUT)/relink/truestack: $(OUT)/relink/relink $(OUT)/relink/truestack.o $(OUT)/truestack
	$(call step,LINK)
	$(Q)CC='$(CC)' $< -o $@ $(LDFLAGS) -Wl,--strip-debug,-Map=$@.map

dist: $(OUT)/relink/truestack
	$(Q)MAKE='$(MAKE)' packaging/make-dist $(VERSION) $(OUT)/relink $(DIST)

dist-sources: $(OUT)/relink/truestack
	$(Q)packaging/linked-libraries $<.map > $<.libraries
	$(Q)packaging/image-files > $<.image
	$(Q)awk '$$4 == "source"' $<.libraries | cat - $<.image | packaging/fetch-sources $(DIST)/sources
