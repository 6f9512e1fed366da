// Connects to the other ranks under mpirun or srun. MPI is in a module that is loaded only then, so that the program
// starts quickly and runs without MPI installed.
#pragma once

#include "sim/mecsim.h"

typedef struct {
  mecsim_cluster cluster; // of size 0 outside an MPI job
  void (*finalize_mpi)(void);
} MpiSession;

// Returns false and fills `error` if other ranks were launched but MPI cannot connect them.
bool mpi_session_open(MpiSession *session, mecsim_error *error);
void mpi_session_close(const MpiSession *session);

// The module's only exported symbol. Returns false if MPI cannot be initialized.
MECSIM_API bool mecsim_mpi_join(MpiSession *session);
