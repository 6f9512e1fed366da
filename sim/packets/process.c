#include "sim/packets/process.h"

#include "sim/packets/locate.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

constexpr int TICKS_PER_S = 10;
constexpr int DEFAULT_STALL_TIMEOUT_S = 60;
constexpr int INBOX_REPLIES = 256;
constexpr int LOG_TAIL_BYTES = 600;

struct Process {
  Arena *arena;
  PacketOptions options;
  pid_t id; // 0 once it is reaped
  int socket, log;
  // A stall is measured in socket timeouts, so that the time for which mecsim itself is suspended does not count.
  double stall_timeout_s;
  int64_t timeout_count, last_tick;
  LIST(Request) outbox;
  size_t read_bytes, filled_bytes;
  char inbox[INBOX_REPLIES * sizeof(Reply)];
};

// A process that is already exiting keeps its own status.
static int reap_worker(Process *process) {
  int status = 0;
  if (!process->id) return status;
  kill(process->id, SIGKILL);
  while (waitpid(process->id, &status, 0) < 0 && errno == EINTR) continue;
  process->id = 0;
  return status;
}

static void destroy_process(void *handle) {
  Process *process = handle;
  reap_worker(process);
  if (process->socket >= 0) close(process->socket);
  if (process->log >= 0) close(process->log);
}

// Startup

// Returns an error number.
static int spawn_worker(pid_t *id, char *const *arguments, int socket, int log) {
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_init(&attributes);
  // Ctrl-C reaches the whole process group, and is for mecsim to handle.
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGINT);
  posix_spawnattr_setsigmask(&attributes, &blocked);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  // Without standard streams, mecsim may hold the socket where the output must go.
  int temporary_descriptor = (socket > log ? socket : log) + NS3_SOCKET + 1;
  const int redirections[][2] = {{socket, temporary_descriptor},
                                 {log, STDERR_FILENO},
                                 {STDERR_FILENO, STDOUT_FILENO},
                                 {temporary_descriptor, NS3_SOCKET}};
  int error = 0;
  for (int i = 0; i < COUNT_OF(redirections) && !error; i++)
    error = posix_spawn_file_actions_adddup2(&actions, redirections[i][0], redirections[i][1]);
  if (!error) error = posix_spawn_file_actions_addclosefrom_np(&actions, NS3_SOCKET + 1);
  if (!error) error = posix_spawn(id, arguments[0], &actions, &attributes, arguments, environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

static double read_stall_timeout_s() {
  const char *text = getenv("MECSIM_NS3_PATIENCE");
  if (!text) return DEFAULT_STALL_TIMEOUT_S;
  char *end = nullptr;
  long seconds = strtol(text, &end, 10);
  if (*end || seconds < 1)
    raise_runtime_error("MECSIM_NS3_PATIENCE is `%s`; write an integer number of seconds, such as 60", text);
  return seconds;
}

Process *process_start(Arena *arena, const PacketOptions *options) {
  WorkerPath path = locate_worker();
  Process *process = NEW(arena, Process, 1);
  *process = (Process){
      .arena = arena, .options = *options, .socket = -1, .log = -1, .stall_timeout_s = read_stall_timeout_s()};
  arena_register_cleanup(arena, process, destroy_process);
  char *arguments[] = {path.text, MECSIM_VERSION, nullptr, nullptr};
  if (options->pcap_directory)
    arguments[2] = arena_printf(arena, "%s/%s", options->pcap_directory, options->pcap_name ?: "run");

  int sockets[2];
  process->log = memfd_create("mecsim-ns3", MFD_CLOEXEC);
  if (process->log < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
    raise_runtime_error("cannot start the ns-3 worker: %s", strerror(errno));
  process->socket = sockets[0];
  struct timeval tick = {.tv_usec = 1000000 / TICKS_PER_S};
  setsockopt(process->socket, SOL_SOCKET, SO_RCVTIMEO, &tick, sizeof tick);
  setsockopt(process->socket, SOL_SOCKET, SO_SNDTIMEO, &tick, sizeof tick);
  int error = spawn_worker(&process->id, arguments, sockets[1], process->log);
  close(sockets[1]);
  if (error) raise_runtime_error("cannot start the ns-3 worker %s: %s", path.text, strerror(error));
  return process;
}

// Failures

// The end of what the worker has printed, on one line after a colon.
static const char *read_worker_log_tail(const Process *process) {
  char text[LOG_TAIL_BYTES];
  off_t size = lseek(process->log, 0, SEEK_END);
  ssize_t length = pread(process->log, text, sizeof text, size > LOG_TAIL_BYTES ? size - LOG_TAIL_BYTES : 0);
  while (length > 0 && text[length - 1] == '\n') length--;
  for (ssize_t i = 0; i < length; i++)
    if (text[i] == '\n') text[i] = ' ';
  return length > 0 ? arena_printf(process->arena, ": %.*s", (int)length, text) : "";
}

[[noreturn]] static void raise_worker_exit_error(Process *process) {
  int status = reap_worker(process);
  // A signal to the whole process group ends the worker too, and should be reported as the interruption it is.
  if (process->options.waiting) process->options.waiting(process->options.context);
  const char *log_tail = read_worker_log_tail(process);
  if (!WIFSIGNALED(status))
    raise_runtime_error("the ns-3 worker failed with status %d%s", WEXITSTATUS(status), log_tail);
  if (WTERMSIG(status) == SIGABRT) raise_runtime_error("the ns-3 worker aborted%s", log_tail);
  raise_runtime_error("the ns-3 worker was killed by signal %d (%s)%s", WTERMSIG(status),
                      WTERMSIG(status) == SIGKILL ? "by another process, or for lack of memory"
                                                  : strsignal(WTERMSIG(status)),
                      log_tail);
}

// Messages

static void notify_waiting(Process *process) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  int64_t tick = now.tv_sec * TICKS_PER_S + now.tv_nsec / (1000000000 / TICKS_PER_S);
  if (tick == process->last_tick || !process->options.waiting) return;
  process->last_tick = tick;
  process->options.waiting(process->options.context);
}

// Takes the result of a send or a receive, and returns the number of bytes transferred.
static size_t handle_io_result(Process *process, ssize_t result) {
  if (result > 0)
    process->timeout_count = 0;
  else if (result == 0 || (errno != EAGAIN && errno != EINTR))
    raise_worker_exit_error(process);
  else if (errno == EAGAIN && ++process->timeout_count > process->stall_timeout_s * TICKS_PER_S) {
    reap_worker(process);
    raise_runtime_error("the ns-3 worker stalled: it made no progress for %g s, and was stopped",
                        process->stall_timeout_s);
  }
  notify_waiting(process);
  return result > 0 ? result : 0;
}

static void receive_bytes(Process *process) {
  process->filled_bytes -= process->read_bytes;
  memmove(process->inbox, process->inbox + process->read_bytes, process->filled_bytes);
  process->read_bytes = 0;
  char *free_space = process->inbox + process->filled_bytes;
  process->filled_bytes +=
      handle_io_result(process, recv(process->socket, free_space, sizeof process->inbox - process->filled_bytes, 0));
}

static bool pop_reply(Process *process, Reply *reply) {
  while (process->filled_bytes - process->read_bytes >= sizeof *reply) {
    memcpy(reply, process->inbox + process->read_bytes, sizeof *reply);
    process->read_bytes += sizeof *reply;
    if (reply->kind != REPLY_HEARTBEAT) return true;
  }
  return false;
}

static void send_requests(Process *process) {
  const char *bytes = (const char *)process->outbox.items;
  size_t size = process->outbox.count * sizeof(Request);
  for (size_t sent = 0; sent < size;) {
    sent += handle_io_result(process, send(process->socket, bytes + sent, size - sent, MSG_NOSIGNAL));
    // The worker is busy with earlier requests. Until it has the last one, it sends only heartbeats.
    Reply heartbeat;
    if (sent < size && recv(process->socket, &heartbeat, 1, MSG_PEEK | MSG_DONTWAIT) > 0) {
      receive_bytes(process);
      pop_reply(process, &heartbeat);
    }
  }
  process->outbox.count = 0;
}

void process_queue_request(Process *process, const Request *request) {
  LIST_PUSH(process->arena, process->outbox, *request);
}

Reply process_await_reply(Process *process) {
  send_requests(process);
  Reply reply;
  while (!pop_reply(process, &reply)) receive_bytes(process);
  return reply;
}
