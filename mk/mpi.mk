# Clusters. Where Open MPI is installed, MPI_MODULE is built beside the program, which loads it under mpirun or srun.
# It installs as PREFIX/libexec/mecsim/mecsim-mpi.so. `make MPICC=` omits it.
PACKAGES += libopenmpi-dev openmpi-bin
MPICC ?= mpicc
MPI_MODULE := $(if $(MPICC),$(if $(shell command -v $(MPICC)),$(BUILD)/mecsim-mpi.so))
get_mpi_flags = $(shell $(MPICC) --showme:$(1))

all install-runtime: $(MPI_MODULE)

$(BUILD)/mecsim-mpi.so: sim/cli/mpi/module.c sim/cli/mpi_session.h sim/mecsim.h $(BUILD)/c.flags $(BUILD)/link.flags
	@mkdir -p $(@D)
	@echo "link $@"
	@$(COMPILE) $(call get_mpi_flags,compile) -shared $< $(LDFLAGS) $(call get_mpi_flags,link) -o $@

$(BUILD)/tidy/sim/cli/mpi/module.ok: TIDY_FLAGS += $(patsubst -I%,-isystem %,$(call get_mpi_flags,compile))
