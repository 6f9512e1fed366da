// Implements mecsim_cluster on MPI, whose default error handler aborts the whole job.
#include "sim/cli/mpi_session.h"

#include <mpi.h>

static void send_bytes(void *, int32_t to, const void *bytes, size_t size) {
  MPI_Send(bytes, (int)size, MPI_BYTE, to, 0, MPI_COMM_WORLD);
}

static bool probe_message(void *, int32_t *from, size_t *size) {
  int has_message = 0, count = 0;
  MPI_Status status;
  MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &has_message, &status);
  if (!has_message) return false;
  MPI_Get_count(&status, MPI_BYTE, &count);
  *from = status.MPI_SOURCE;
  *size = count;
  return true;
}

static void receive_bytes(void *, int32_t from, void *bytes, size_t size) {
  MPI_Recv(bytes, (int)size, MPI_BYTE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void finalize_mpi() {
  MPI_Finalize();
}

bool mecsim_mpi_join(MpiSession *session) {
  int provided = 0;
  if (MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided) != MPI_SUCCESS) return false;
  *session = (MpiSession){{.send = send_bytes, .probe = probe_message, .receive = receive_bytes}, finalize_mpi};
  MPI_Comm_rank(MPI_COMM_WORLD, &session->cluster.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &session->cluster.size);
  return true;
}
