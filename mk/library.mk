# libmecsim, and `make install`, `make uninstall` and `make dist`.
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
OBJCOPY ?= objcopy
ABI_VERSION := $(shell sed -n 's/^.define MECSIM_ABI_VERSION //p' sim/mecsim.h)
SONAME = libmecsim.so.$(ABI_VERSION)

all: $(BUILD)/libmecsim.so $(BUILD)/libmecsim.a

# The program and the library look for the examples beside themselves.
$(BUILD)/mecsim $(BUILD)/$(SONAME): | $(BUILD)/scenarios
$(BUILD)/scenarios:
	@mkdir -p $(@D)
	@ln -sfnr scenarios $@

# One object, in which all but the mecsim_ functions are local.
$(BUILD)/libmecsim.o: $(LIBRARY_OBJECTS) $(BUILD)/link.flags
	@$(LD) -r $(LIBRARY_OBJECTS) -o $@
	@$(OBJCOPY) --wildcard --keep-global-symbol='mecsim_*' $@

$(BUILD)/libmecsim.a: $(BUILD)/libmecsim.o
	@$(RM) $@
	@$(AR) qcs $@ $<

$(BUILD)/$(SONAME): $(BUILD)/libmecsim.o
	@echo "link $@"
	@$(LINK) -shared -Wl,-soname,$(SONAME),--exclude-libs,ALL $< $(LIBS) -o $@

$(BUILD)/libmecsim.so: $(BUILD)/$(SONAME)
	@ln -sf $(SONAME) $@

STAGED_PREFIX = $(DESTDIR)$(PREFIX)
STAGED_LIBDIR = $(DESTDIR)$(LIBDIR)
# The loader does not search other prefixes by itself.
RUN_PATH = $(if $(filter /usr,$(PREFIX)),,-Wl$(comma)-rpath$(comma)$${libdir})
escape_spaces = $(subst $() ,\ ,$(1))
SAMPLES = $(wildcard data/samples/*)

.PHONY: install install-runtime uninstall dist

# The files that the Python package contains too. mpi.mk and ns3.mk add their prerequisites.
install-runtime: $(BUILD)/mecsim $(BUILD)/$(SONAME)
	$(if $(filter /%,$(PREFIX)),,$(error PREFIX is not an absolute path; write it as in PREFIX=$$HOME/.local))
	install -D -t '$(STAGED_PREFIX)/bin' $(BUILD)/mecsim
	install -D -m 644 -t '$(STAGED_LIBDIR)' $(BUILD)/$(SONAME)
	install -D -m 644 -t '$(STAGED_PREFIX)/include' sim/mecsim.h
	$(if $(NS3_WORKER)$(MPI_MODULE),install -D -t '$(STAGED_PREFIX)/libexec/mecsim' $(NS3_WORKER) $(MPI_MODULE))
	@install -D -m 644 -t '$(STAGED_PREFIX)/share/mecsim/scenarios' $(wildcard scenarios/*.*)
	@install -D -m 644 -t '$(STAGED_PREFIX)/share/mecsim/data/samples' $(SAMPLES)
	install -D -m 644 -t '$(STAGED_PREFIX)/share/mecsim' LICENSE

install: install-runtime $(BUILD)/libmecsim.a
	install -m 644 -t '$(STAGED_LIBDIR)' $(BUILD)/libmecsim.a
	ln -sf $(SONAME) '$(STAGED_LIBDIR)/libmecsim.so'
	install -D -m 644 -t '$(STAGED_PREFIX)/share/man/man1' docs/mecsim.1
	@printf '%s\n' 'prefix=$(call escape_spaces,$(PREFIX))' 'libdir=$(call escape_spaces,$(LIBDIR))' '' 'Name: mecsim' \
	  'Description: A discrete-event simulator of edge computing' 'Version: $(VERSION)' 'Cflags: -I$${prefix}/include' \
	  'Libs: -L$${libdir} $(RUN_PATH) -lmecsim' 'Libs.private: $(filter -l%,$(LIBS)) -pthread' \
	  | install -D -m 644 /dev/stdin '$(STAGED_LIBDIR)/pkgconfig/mecsim.pc'

uninstall:
	$(RM) $(foreach file,bin/mecsim include/mecsim.h share/man/man1/mecsim.1,'$(STAGED_PREFIX)/$(file)')
	$(RM) $(foreach file,$(SONAME) libmecsim.so libmecsim.a pkgconfig/mecsim.pc,'$(STAGED_LIBDIR)/$(file)')
	$(RM) -r '$(STAGED_PREFIX)/libexec/mecsim' '$(STAGED_PREFIX)/share/mecsim'

# A tarball of the last commit.
dist:
	@mkdir -p $(BUILD)
	git archive --prefix=mecsim-$(VERSION)/ -o $(BUILD)/mecsim-$(VERSION).tar.gz HEAD

# These include the header as an installed one.
$(BUILD)/tidy/examples/%.ok: TIDY_FLAGS += -Isim
