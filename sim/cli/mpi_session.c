#include "sim/cli/mpi_session.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Relative to the program's directory: in a build tree, and after installation.
static const char *const module_paths[] = {"mecsim-mpi.so", "../libexec/mecsim/mecsim-mpi.so"};

static int get_launched_rank_count() {
  static const char *const variables[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
  for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
    const char *value = getenv(variables[i]);
    if (value) return (int)strtol(value, nullptr, 10);
  }
  return 1;
}

static void *load_module(mecsim_error *error) {
  char program[PATH_MAX] = "", path[PATH_MAX + 64];
  const char *directory = readlink("/proc/self/exe", program, sizeof program - 1) > 0 ? dirname(program) : nullptr;
  for (size_t i = 0; directory && i < sizeof module_paths / sizeof *module_paths; i++) {
    snprintf(path, sizeof path, "%s/%s", directory, module_paths[i]);
    if (access(path, F_OK)) continue;
    // Open MPI's own modules look for its symbols in the global scope.
    // NOLINTNEXTLINE(clang-analyzer-optin.taint.GenericTaint): the path is relative to this program's own file.
    void *module = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    if (!module) snprintf(error->message, sizeof error->message, "cannot load MPI: %s", dlerror());
    return module;
  }
  strcpy(error->message, "this build has no MPI; install libopenmpi-dev and run make again, or use -j without mpirun");
  return nullptr;
}

bool mpi_session_open(MpiSession *session, mecsim_error *error) {
  *session = (MpiSession){0};
  int rank_count = get_launched_rank_count();
  if (rank_count < 2) return true;
  void *module = load_module(error);
  if (!module) return false;
  bool (*join)(MpiSession *) = (bool (*)(MpiSession *))dlsym(module, "mecsim_mpi_join");
  if (join && join(session) && session->cluster.size > 1) return true;
  mpi_session_close(session);
  snprintf(error->message, sizeof error->message,
           "%d processes were started, but MPI does not connect them; use Open MPI's mpirun, or srun --mpi=pmix",
           rank_count);
  return false;
}

void mpi_session_close(const MpiSession *session) {
  if (session->finalize_mpi) session->finalize_mpi();
}
