# `make` builds build/mecsim. Each part of the project adds its own rules and packages in mk/.
VERSION := 0.2.0
MAKEFLAGS += --no-builtin-rules --no-print-directory
# All cores, except for goals whose steps must run in sequence.
ifeq ($(filter clean papers,$(MAKECMDGOALS))$(MAKELEVEL),0)
MAKEFLAGS += -j$(shell nproc)
endif

# development: optimized, and quick to relink. release: fully optimized. debug: assertions, and quick to compile.
PROFILE ?= $(if $(filter release install install-runtime bench,$(MAKECMDGOALS)),release,development)
ifeq ($(filter development release debug,$(PROFILE)),)
$(error PROFILE is '$(PROFILE)'; expected development, release or debug)
endif
BUILD ?= build$(if $(filter development,$(PROFILE)),,/$(PROFILE))
VENV ?= build/venv
CFLAGS ?= $(if $(filter debug,$(PROFILE)),-O1 -g,-O3 -g1)

# Contraction into fused multiply-adds would make results differ between CPUs.
PROJECT_CFLAGS = -std=c23 -Wall -Wextra -Wshadow -Wmissing-prototypes -Wvla $(WERROR) \
  -fPIC -fvisibility=hidden -ffp-contract=off -fno-math-errno -pthread $(SANITIZE)
PROJECT_CPPFLAGS = -I. -I$(BUILD) --embed-dir=. --embed-dir=$(BUILD) -D_GNU_SOURCE -DMECSIM_VERSION='"$(VERSION)"'
ASSERTION_FLAGS = $(if $(filter debug,$(PROFILE)),,-DNDEBUG)
LIBS = -lgsl -lm
PACKAGES = build-essential pkg-config libgsl-dev
LIBRARY_SOURCES = $(filter-out sim/cli/%,$(wildcard sim/*/*.c sim/*/*/*.c rl/*.c))
PROGRAM_SOURCES = $(wildcard sim/cli/*.c)

# On x86, GCC clears a record with a string instruction that takes longer than the rest of its initialization.
filter_supported_flag = $(shell $(CC) -Werror $(1) -fsyntax-only -xc /dev/null 2>/dev/null && echo $(1))
MEMSET_FLAG = -mmemset-strategy=vector_loop:512:noalign,libcall:-1:noalign
TUNING_FLAGS := $(call filter_supported_flag,$(MEMSET_FLAG))

COMPILE = $(CC) $(PROJECT_CPPFLAGS) $(ASSERTION_FLAGS) $(CPPFLAGS) $(PROJECT_CFLAGS) $(TUNING_FLAGS) $(CFLAGS)
LINK = $(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed
get_objects = $(patsubst %.c,$(BUILD)/%.o,$(1))
comma := ,

.PHONY: all release clean FORCE
.DELETE_ON_ERROR:
all: $(BUILD)/mecsim
release: all

# Every symbol of the library, for the program and the unit tests.
INTERNAL_LIBRARY = $(BUILD)/libinternal.a

# These files call each other for every event and decision, so GCC optimizes them as one object.
ENGINE_DIRECTORIES = core model model/* estimate reward forecast policy policy/heuristic
ifeq ($(PROFILE),release)
ENGINE_DIRECTORIES += environment
# Each inlined copy of a branch is predicted on its own.
ENGINE_FLAGS = -flto --param=max-inline-insns-auto=350 --param=inline-unit-growth=400
ENGINE_LINK_FLAGS = -flto-partition=one
else
ENGINE_FLAGS = -flto
ENGINE_LINK_FLAGS = -flto=auto
endif
ENGINE_SOURCES = $(wildcard $(ENGINE_DIRECTORIES:%=sim/%/*.c)) $(addprefix sim/study/,run.c job_statistics.c histogram.c timeline.c)

ifeq ($(PROFILE),debug)
LIBRARY_OBJECTS = $(call get_objects,$(LIBRARY_SOURCES))
else
LIBRARY_OBJECTS = $(BUILD)/engine.o $(call get_objects,$(filter-out $(ENGINE_SOURCES),$(LIBRARY_SOURCES)))
$(BUILD)/engine.o: $(ENGINE_SOURCES:%.c=$(BUILD)/%.lto) $(BUILD)/link.flags
	@echo "link $@"
	@$(CC) $(PROJECT_CFLAGS) $(TUNING_FLAGS) $(CFLAGS) -r $(ENGINE_FLAGS) $(ENGINE_LINK_FLAGS) \
	  -flinker-output=nolto-rel $(filter %.lto,$^) -o $@
endif

# $(eval $(call record_flags,NAME,VARIABLE)) keeps $(BUILD)/NAME.flags equal to VARIABLE, so that the targets that
# depend on that file are rebuilt when a flag changes.
define record_flags
ifneq ($$(strip $$(file <$(BUILD)/$(1).flags)),$$(strip $$($(2))))
$(BUILD)/$(1).flags: FORCE
endif
$(BUILD)/$(1).flags:
	@$$(check_compiler)
	@mkdir -p $$(@D)
	@printf '%s\n' '$$(subst ','\'',$$($(2)))' >$$@
endef

include $(sort $(wildcard mk/*.mk))

C_RECORD := $(shell $(CC) --version | head -n 1) $(filter-out %$(BUILD),$(COMPILE)) $(ENGINE_FLAGS)
LINK_RECORD := $(LDFLAGS) $(LIBS) $(ENGINE_LINK_FLAGS) $(LIBRARY_SOURCES)
$(eval $(call record_flags,c,C_RECORD))
$(eval $(call record_flags,link,LINK_RECORD))

# Clang 22 builds the fuzzers.
check_compiler = printf '\043if __GNUC__ < 16 && __clang_major__ < 22\n\043error\n\043endif\n' \
  | $(CC) -E -xc - >/dev/null 2>&1 || { echo "mecsim is written in C23 and needs GCC 16 or later, but $(CC) is" \
  "$$($(CC) --version 2>&1 | head -n 1). Install GCC 16, and pass it as in: make CC=gcc-16 CXX=g++-16" >&2; exit 1; }

$(BUILD)/%.o: %.c $(BUILD)/c.flags
	@mkdir -p $(@D)
	@echo "cc $<"
	@$(COMPILE) -MMD -MP -c $< -o $@

$(BUILD)/%.lto: %.c $(BUILD)/c.flags
	@mkdir -p $(@D)
	@echo "cc $<"
	@$(COMPILE) $(ENGINE_FLAGS) -MMD -MP -MF $(@:.lto=.lto.d) -c $< -o $@

$(INTERNAL_LIBRARY): $(LIBRARY_OBJECTS) $(BUILD)/link.flags
	@$(RM) $@
	@$(AR) qcs $@ $(LIBRARY_OBJECTS)

$(BUILD)/mecsim: $(call get_objects,$(PROGRAM_SOURCES)) $(INTERNAL_LIBRARY)
	@echo "link $@"
	@$(LINK) $^ $(LIBS) -o $@

clean:
	$(RM) -r $(BUILD)

-include $(shell find $(addprefix $(BUILD)/,sim rl bindings tests) -name '*.d' 2>/dev/null)
