# The packet-level worker is built where ns-3's headers are installed. `make NS3_MINOR=` builds without it.
PACKAGES += libns3-dev
# NS3_PREFIX selects an installation elsewhere, such as the directory ns3/ of the PyPI wheel, whose pkg-config files
# have the paths of the machine that built it.
ifneq ($(NS3_PREFIX),)
NS3_LIBDIR := $(abspath $(dir $(firstword $(wildcard $(NS3_PREFIX)/lib*/pkgconfig/ns3-core.pc)))..)
NS3_PKG_CONFIG := PKG_CONFIG_PATH=$(NS3_LIBDIR)/pkgconfig pkg-config --define-variable=libdir=$(NS3_LIBDIR) \
  --define-variable=includedir=$(abspath $(NS3_PREFIX))/include
# The wheel's config-store library refers to GTK without linking it; the worker never calls that code.
NS3_LINK_FLAGS := -Wl,--allow-shlib-undefined,--disable-new-dtags,-rpath,$(NS3_LIBDIR)
$(if $(wildcard $(NS3_LIBDIR)/pkgconfig/ns3-core.pc),,\
  $(error NS3_PREFIX=$(NS3_PREFIX) has no lib/pkgconfig/ns3-core.pc or lib64/pkgconfig/ns3-core.pc))
else
NS3_PKG_CONFIG := pkg-config
endif
NS3_MINOR := $(shell $(NS3_PKG_CONFIG) --modversion ns3-core 2>/dev/null | cut -d. -f2)

ifneq ($(NS3_MINOR),)
NS3_WORKER = $(BUILD)/mecsim-ns3
# ns-3's pkg-config flags are malformed on Debian, so only its directories are taken from there.
# The headers of ns-3.37 use the types of <cstdint> without including it.
NS3_FLAGS := -std=c++23 -include cstdint -DNS3_MINOR=$(NS3_MINOR) \
  $(addprefix -isystem ,$(filter-out /usr/include,$(shell $(NS3_PKG_CONFIG) --variable=includedir ns3-core)))
# Debian's libraries are named like ns3-core, and ns-3's own builds like ns3.44-core or ns3.44-core-default.
NS3_CORE_FLAG := $(filter -lns3%,$(shell $(NS3_PKG_CONFIG) --libs-only-l ns3-core))
NS3_LIBS := -L$(shell $(NS3_PKG_CONFIG) --variable=libdir ns3-core) $(NS3_LINK_FLAGS) \
  $(foreach module,core network internet point-to-point traffic-control mobility wifi lte,\
    $(subst -core,-$(module),$(NS3_CORE_FLAG)))
# The time goes into ns-3's own libraries, so more optimisation here would only slow the build.
CXXFLAGS ?= -O1
NS3_COMPILE = $(CXX) -I. $(CPPFLAGS) $(NS3_FLAGS) -Wall -Wextra -Wshadow $(WERROR) $(CXXFLAGS)
NS3_SOURCES = $(wildcard bindings/ns3/*.cc)

all install-runtime: $(NS3_WORKER)

CXX_RECORD := $(shell $(CXX) --version | head -n 1) $(NS3_COMPILE)
$(eval $(call record_flags,c++,CXX_RECORD))

$(BUILD)/%.o: %.cc $(BUILD)/c++.flags
	@mkdir -p $(@D)
	@echo "c++ $<"
	@$(NS3_COMPILE) -MMD -MP -c $< -o $@

$(NS3_WORKER): $(BUILD)/bindings/ns3/worker.o $(NS3_SOURCES:%.cc=$(BUILD)/%.o) $(BUILD)/link.flags
	@echo "link $@"
	@$(CXX) $(SANITIZE) $(LDFLAGS) $(filter %.o,$^) $(NS3_LIBS) -o $@

# The plain ns-3 program that the benchmark compares with the worker.
bench: $(BUILD)/tests/bench/ns3_plain
$(BUILD)/tests/bench/ns3_plain: $(BUILD)/tests/bench/ns3_plain.o
	@$(CXX) $(LDFLAGS) -Wl,--as-needed $< $(NS3_LIBS) -o $@

# The analyser cannot follow ns-3's reference counts, and ns-3's callbacks must take smart pointers by value.
NS3_UNCHECKED = -clang-analyzer-cplusplus.NewDelete*,-performance-unnecessary-value-param

lint-tidy: $(patsubst %,$(BUILD)/tidy/%.ok,$(call find_code,*.cc))

$(BUILD)/tidy/%.cc.ok: %.cc .clang-tidy $(wildcard bindings/ns3/*.h)
	@mkdir -p $(@D)
	@$(CLANG_TIDY) --quiet --checks='$(NS3_UNCHECKED)' $< -- -I. $(NS3_FLAGS) 2>$@.log || { cat $@.log; exit 1; }
	@touch $@
endif
