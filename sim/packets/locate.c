#include "sim/packets/locate.h"

#include "sim/core/error.h"
#include "sim/core/install_paths.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

WorkerPath locate_worker() {
  WorkerPath path;
  const char *override = getenv("MECSIM_NS3_WORKER");
  if (override && *override) {
    snprintf(path.text, sizeof path.text, "%s", override);
    if (access(path.text, X_OK) == 0) return path;
    raise_runtime_error("MECSIM_NS3_WORKER names %s, which is not a program; unset it, or name the file mecsim-ns3",
                        override);
  }
  if (find_installed_file("libexec", "mecsim-ns3", path.text) && access(path.text, X_OK) == 0) return path;
  raise_runtime_error(
      "runs on ns-3 need the worker mecsim-ns3, which is not installed; install ns-3 (`apt install libns3-dev`, or "
      "`make setup`) and build mecsim again, or set MECSIM_NS3_WORKER to a worker that is built");
}
