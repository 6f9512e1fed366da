// The worker process, which handles the requests of one simulation through the shim.
#include "bindings/ns3/protocol.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

static constexpr double HEARTBEAT_INTERVAL_S = 0.1;

typedef struct {
  FILE *requests, *replies;
  Ns3HostCallbacks host;
  Ns3Network *network;
  int32_t link_count, hop_count;
  Ns3Hop hops[NS3_MAX_HOPS];
  double next_heartbeat_s;
} Worker;

// Uses _exit, because it is not safe to run ns-3's destructors from within an event.
[[noreturn]] static void exit_with_error(void *, const char *message) {
  fprintf(stderr, "%s\n", message);
  _exit(EXIT_FAILURE);
}

static void send_reply(Worker *worker, Reply message) {
  bool needs_flush = message.kind == REPLY_DONE || message.kind == REPLY_HEARTBEAT;
  if (fwrite(&message, sizeof message, 1, worker->replies) != 1 || (needs_flush && fflush(worker->replies)))
    exit_with_error(worker, "cannot write a reply: mecsim has closed the socket");
}

static void send_heartbeat(void *context) {
  Worker *worker = context;
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  double now_s = now.tv_sec + now.tv_nsec * 1e-9;
  if (now_s < worker->next_heartbeat_s) return;
  worker->next_heartbeat_s = now_s + HEARTBEAT_INTERVAL_S;
  send_reply(worker, (Reply){.kind = REPLY_HEARTBEAT});
}

static void close_network(Worker *worker) {
  if (worker->network) ns3_close_network(worker->network);
  worker->network = nullptr;
  worker->link_count = 0;
}

static void send_counts(Worker *worker) {
  for (int32_t link = 0; link < worker->link_count; link++)
    for (int32_t direction = 0; direction < 2; direction++)
      send_reply(worker,
                 (Reply){.kind = REPLY_COUNTS, .counts = ns3_get_counts(worker->network, (Ns3Hop){link, direction})});
}

static void handle_request(Worker *worker, const Request *request) {
  Ns3Network *network = worker->network;
  Reply reply = {.kind = REPLY_DONE};
  if (request->time_ns > 0 && request->kind != REQUEST_ADVANCE) ns3_advance_clock(network, request->time_ns);
  switch (request->kind) {
  case REQUEST_OPEN:
    close_network(worker);
    worker->network = ns3_open_network(request->settings, worker->host);
    break;
  case REQUEST_LINK:
    ns3_add_link(network, &request->link);
    worker->link_count++;
    send_heartbeat(worker);
    break;
  case REQUEST_ASSOCIATE: ns3_associate_devices(network); break;
  case REQUEST_HOP:
    if (worker->hop_count == NS3_MAX_HOPS)
      exit_with_error(worker, "a route has more than 250 links, the limit imposed by IP's TTL");
    worker->hops[worker->hop_count++] = request->hop;
    break;
  case REQUEST_PATH:
    ns3_add_path(network, worker->hops, worker->hop_count, request->device);
    worker->hop_count = 0;
    break;
  case REQUEST_START:
    ns3_start_transfer(network, request->transfer.id, request->transfer.path, request->transfer.bytes);
    break;
  case REQUEST_CANCEL: ns3_cancel_transfer(network, request->transfer.id); break;
  case REQUEST_ADVANCE: reply.step = ns3_run_step(network, request->time_ns); break;
  case REQUEST_RECEIVED_BYTES: reply.bytes = ns3_get_received_bytes(network, request->transfer.id); break;
  case REQUEST_COUNTS: send_counts(worker); break;
  case REQUEST_CLOSE: close_network(worker); break;
  }
  if (request->kind >= REQUEST_ADVANCE) send_reply(worker, reply);
}

int main(int argc, char **argv) {
  // If mecsim exited before this call, the worker instead reads end-of-file from the socket.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  Worker worker = {.requests = fdopen(NS3_SOCKET, "r"), .replies = fdopen(NS3_SOCKET, "w")};
  if (argc < 2 || !worker.requests || !worker.replies)
    exit_with_error(&worker, "this program must be started by mecsim; run `mecsim run SCENARIO --network ns3`");
  if (strcmp(argv[1], MECSIM_VERSION) != 0)
    exit_with_error(&worker,
                    "version mismatch: this worker is for mecsim " MECSIM_VERSION "; build and install both together");
  worker.host = (Ns3HostCallbacks){&worker, send_heartbeat, exit_with_error, argv[2]};
  for (Request request; fread(&request, sizeof request, 1, worker.requests) == 1;) handle_request(&worker, &request);
  _exit(EXIT_SUCCESS);
}
