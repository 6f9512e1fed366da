#include "sim/core/worker_pool.h"

#include "sim/core/error.h"

#include <limits.h>
#include <linux/futex.h>
#include <locale.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

// A thread polls this often before it sleeps, which covers a Python caller's work between two calls.
constexpr int POLL_COUNT = 1000;

typedef struct {
  WorkerPool *pool;
  pthread_t thread;
  // The items of its range that no thread has taken: the end in the high half, and the next index in the low half.
  _Atomic uint64_t range;
  char padding[104]; // keeps each range in its own cache line
} Worker;

// Futexes, unlike condition variables, hold no lock that a forked child could inherit.
struct WorkerPool {
  Worker *workers; // the first is the calling thread
  int32_t thread_count, started_count;
  pid_t process_id;
  // Of the current call. A worker reads them only after it has taken an item.
  void (*run_item)(void *context, int32_t index);
  void *context;
  locale_t locale;
  _Atomic uint32_t call_count, unfinished_count, sleeper_count;
  _Atomic bool is_stopping;
};

// Returns once `*word` may differ from `value`.
static void wait_for_change(WorkerPool *pool, _Atomic uint32_t *word, uint32_t value) {
  for (int i = 0; i < POLL_COUNT; i++) {
    if (*word != value) return;
    sched_yield();
  }
  pool->sleeper_count++;
  syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, nullptr);
  pool->sleeper_count--;
}

static void wake_waiters(const WorkerPool *pool, _Atomic uint32_t *word) {
  if (pool->sleeper_count) syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

// Returns -1 if the range is empty.
static int32_t take_item(Worker *worker) {
  uint64_t range = worker->range;
  while ((uint32_t)range < range >> 32)
    if (atomic_compare_exchange_weak(&worker->range, &range, range + 1)) return (int32_t)(uint32_t)range;
  return -1;
}

static void run_items(Worker *worker) {
  WorkerPool *pool = worker->pool;
  locale_t previous_locale = nullptr;
  uint32_t finished_count = 0;
  for (int32_t i = 0; i < pool->thread_count; i++)
    for (int32_t index; (index = take_item(&pool->workers[(worker - pool->workers + i) % pool->thread_count])) >= 0;) {
      if (!finished_count++) previous_locale = uselocale(pool->locale);
      pool->run_item(pool->context, index);
    }
  if (!finished_count) return;
  uselocale(previous_locale);
  if (atomic_fetch_sub(&pool->unfinished_count, finished_count) == finished_count)
    wake_waiters(pool, &pool->unfinished_count);
}

static void *run_worker(void *context) {
  Worker *worker = context;
  WorkerPool *pool = worker->pool;
  for (uint32_t call_count = pool->call_count; !pool->is_stopping; call_count = pool->call_count) {
    run_items(worker);
    wait_for_change(pool, &pool->call_count, call_count);
  }
  return nullptr;
}

static void stop_workers(void *context) {
  WorkerPool *pool = context;
  if (pool->process_id != getpid()) return;
  pool->is_stopping = true;
  pool->call_count++;
  wake_waiters(pool, &pool->call_count);
  for (int32_t i = 1; i < pool->started_count; i++) pthread_join(pool->workers[i].thread, nullptr);
}

WorkerPool *worker_pool_create(Arena *arena, int32_t thread_count) {
  WorkerPool *pool = NEW(arena, WorkerPool, 1);
  pool->workers = NEW(arena, Worker, thread_count);
  pool->thread_count = thread_count;
  pool->started_count = 1;
  pool->process_id = getpid();
  for (int32_t i = 0; i < thread_count; i++) pool->workers[i].pool = pool;
  arena_register_cleanup(arena, pool, stop_workers);
  sigset_t all_signals, previous_signals;
  sigfillset(&all_signals);
  pthread_sigmask(SIG_SETMASK, &all_signals, &previous_signals);
  int status = 0;
  while (pool->started_count < thread_count && !status) {
    Worker *worker = &pool->workers[pool->started_count];
    status = pthread_create(&worker->thread, nullptr, run_worker, worker);
    pool->started_count += !status;
  }
  pthread_sigmask(SIG_SETMASK, &previous_signals, nullptr);
  if (status) raise_runtime_error("cannot start %d threads: %s", thread_count, strerror(status));
  return pool;
}

void worker_pool_run(WorkerPool *pool, int32_t item_count, void (*run_item)(void *context, int32_t index),
                     void *context) {
  pool->run_item = run_item;
  pool->context = context;
  pool->locale = uselocale(nullptr);
  pool->unfinished_count = item_count;
  for (uint64_t i = 0; i < (uint64_t)pool->thread_count; i++)
    pool->workers[i].range = ((i + 1) * item_count / pool->thread_count) << 32 | i * item_count / pool->thread_count;
  pool->call_count++;
  wake_waiters(pool, &pool->call_count);
  run_items(pool->workers);
  for (uint32_t count; (count = pool->unfinished_count);) wait_for_change(pool, &pool->unfinished_count, count);
}
