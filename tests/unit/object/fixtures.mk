OBJECT_FIXTURES := $(OUT)/unit/object/fixtures
OBJECT_SOURCES  := tests/fixtures/object
OBJECT_PROGRAMS := pie no-pie now ibt lld lld-ibt m32 m32-no-pie m32-ibt static static-pie \
	mold mold-now
object_flags_pie        := -fPIE -pie -Wl,--build-id=0x0123456789abcdef
object_flags_no-pie     := -fno-pie -no-pie -Wl,--build-id=none,--section-start=.far=0x800000
object_flags_now        := -Wl,-z,now,--build-id=md5
object_flags_ibt        := -fcf-protection -Wl,-z,ibtplt
object_flags_lld        := -fuse-ld=lld -Wl,--section-start=.far=0x800000
object_flags_lld-ibt    := -fuse-ld=lld -fcf-protection -Wl,-z,force-ibt
object_flags_m32        := -m32 -fPIE -pie
object_flags_m32-no-pie := -m32 -fno-pie -no-pie
object_flags_m32-ibt    := -m32 -fcf-protection -Wl,-z,ibtplt
object_flags_mold       := -fuse-ld=mold
object_flags_mold-now   := -fuse-ld=mold -Wl,-z,now -fno-pie -no-pie
object_flags_static     := -static
object_flags_static-pie := -static-pie
object_library = $(if $(findstring static,$*),$(OBJECT_FIXTURES)/tiny.o, \
	$(OBJECT_FIXTURES)/libtiny$(if $(findstring m32,$*),32,64).so)

$(filter $(OUT)/unit/object/%,$(UNIT_TESTS)): | $(OBJECT_PROGRAMS:%=$(OBJECT_FIXTURES)/program-%) \
	$(addprefix $(OBJECT_FIXTURES)/,stripped.so mini.so mini-bomb.so)

$(OBJECT_FIXTURES)/libtiny%.so: $(OBJECT_SOURCES)/tiny.c $(OBJECT_SOURCES)/tiny.map
	$(call step,CC)
	$(Q)gcc -m$* -O1 -fno-toplevel-reorder -shared -fPIC \
		-Wl,--version-script=$(word 2,$^) -o $@ $<

$(OBJECT_FIXTURES)/tiny.o: $(OBJECT_SOURCES)/tiny.c
	$(call step,CC)
	$(Q)gcc -O1 -fPIC -c -o $@ $< && objcopy --strip-symbol=old@V1 $@

$(OBJECT_FIXTURES)/stripped.so: $(OBJECT_FIXTURES)/libtiny64.so
	$(call step,STRIP)
	$(Q)strip -o $@ $<

$(OBJECT_FIXTURES)/mini.so: $(OBJECT_FIXTURES)/libtiny64.so $(OBJECT_FIXTURES)/stripped.so
	$(call step,XZ)
	$(Q)objcopy --only-keep-debug $< $@.inner && xz -c $@.inner > $@.xz
	$(Q)objcopy --add-section .gnu_debugdata=$@.xz $(word 2,$^) $@

# The same symbols, followed by more zeros than their size allows.
$(OBJECT_FIXTURES)/mini-bomb.so: $(OBJECT_FIXTURES)/mini.so $(OBJECT_FIXTURES)/stripped.so
	$(call step,XZ)
	$(Q)(cat $<.inner && head -c 16M /dev/zero) | xz -0 > $@.xz
	$(Q)objcopy --add-section .gnu_debugdata=$@.xz $(word 2,$^) $@

# lld warns about each start-up file that was built without IBT, so messages show only on failure.
$(OBJECT_FIXTURES)/program-%: $(OBJECT_SOURCES)/program.c \
		$(addprefix $(OBJECT_FIXTURES)/,libtiny64.so libtiny32.so tiny.o)
	$(call step,CC)
	$(Q)log=$$(gcc -O1 $(object_flags_$*) -o $@ $< $(object_library) 2>&1) || \
		{ echo "$$log" >&2; exit 1; }
