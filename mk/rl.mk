# The learners. LIBXSMM exists for amd64 only; `make MATRIX_LIBRARY=openblas` tries the other path there.
MATRIX_LIBRARY ?= $(if $(filter x86_64-%,$(shell $(CC) -dumpmachine)),xsmm,openblas)
PACKAGES += libjansson-dev
LIBS += -ljansson

ifeq ($(MATRIX_LIBRARY),xsmm)
PACKAGES += libxsmm-dev
PROJECT_CPPFLAGS += -DRL_XSMM
LIBS += -lxsmm -lxsmmnoblas -Wl,--exclude-libs,libxsmm.a:libxsmmnoblas.a -ldl -lm
else
PACKAGES += libopenblas-dev
LIBS += -lopenblas
endif

$(BUILD)/rl/vector.o: PROJECT_CFLAGS += -fopenmp-simd -fno-trapping-math

$(BUILD)/tests/bench/pendulum: $(call get_objects,tests/bench/pendulum.c sim/core/random.c $(wildcard rl/*.c))
	@$(LINK) $^ $(LIBS) -o $@
