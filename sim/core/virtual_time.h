// Amounts that are all served at one rate: the transfers on a route, or the tasks running on a node. The virtual time
// `served` counts the service of each, so a change of rate costs the same for any number of them.
#pragma once

#include "sim/core/clock.h"

constexpr int VIRTUAL_TIME_INLINE_SLOTS = 4;

typedef struct {
  Timer timer;  // fires when a member finishes; its owner then calls virtual_time_pop_finished
  Heap members; // by the value of `served` at which each ends
  double served, rate, updated_s, key_sum;
  // The rounding errors of the last completion time, and of the timer's. Carrying them keeps the times of back-to-back
  // members from drifting, as in compensated summation.
  double carried_error_s, timer_error_s;
  HeapSlot inline_slots[VIRTUAL_TIME_INLINE_SLOTS]; // save most queues an allocation and a cache miss
} VirtualTimeQueue;

static inline double virtual_time_get_served(const VirtualTimeQueue *queue, double now_s) {
  double elapsed_s = now_s - queue->updated_s;
  return queue->served + (elapsed_s > 0 && queue->members.count ? queue->rate * elapsed_s : 0);
}

static inline void virtual_time_advance(VirtualTimeQueue *queue, double now_s) {
  queue->served = virtual_time_get_served(queue, now_s);
  queue->updated_s = now_s;
}

static inline double virtual_time_get_remaining(const VirtualTimeQueue *queue, const HeapEntry *member, double now_s) {
  double remaining = heap_get_key(&queue->members, member) - virtual_time_get_served(queue, now_s);
  return remaining > 0 ? remaining : 0;
}

static inline double virtual_time_get_total_remaining(const VirtualTimeQueue *queue, double now_s) {
  double remaining = queue->key_sum - queue->members.count * virtual_time_get_served(queue, now_s);
  return remaining > 0 ? remaining : 0;
}

static inline void virtual_time_grow(Arena *arena, VirtualTimeQueue *queue) {
  Heap *members = &queue->members;
  if (!members->items) {
    *members = (Heap){.items = queue->inline_slots, .capacity = VIRTUAL_TIME_INLINE_SLOTS};
  } else if (members->items == queue->inline_slots) {
    members->items = arena_grow_list(arena, nullptr, &members->capacity, sizeof(HeapSlot));
    __builtin_memcpy(members->items, queue->inline_slots, sizeof queue->inline_slots);
  }
}

static inline void virtual_time_release(VirtualTimeQueue *queue) {
  if (queue->members.items != queue->inline_slots) arena_free(queue->members.items);
}

// After adding or removing members, call virtual_time_set_rate before time advances.
static inline void virtual_time_add(Clock *clock, VirtualTimeQueue *queue, HeapEntry *member, double amount) {
  assert(!member->position && amount >= 0);
  if (!queue->members.count && queue->updated_s != clock->now_s) queue->carried_error_s = 0;
  virtual_time_advance(queue, clock->now_s);
  if (UNLIKELY(queue->members.count == queue->members.capacity)) virtual_time_grow(clock->arena, queue);
  queue->key_sum += queue->served + amount;
  heap_push(clock->arena, &queue->members, member, queue->served + amount, clock->sequence++);
}

static inline void virtual_time_remove(Clock *clock, VirtualTimeQueue *queue, HeapEntry *member) {
  assert(member->position);
  if (queue->updated_s != clock->now_s) virtual_time_advance(queue, clock->now_s);
  if (member == queue->members.items[0].entry) {
    queue->key_sum -= queue->members.items[0].key;
    heap_pop(&queue->members);
    timer_cancel(clock, &queue->timer, TIMER_FINISH);
  } else {
    queue->key_sum -= heap_get_key(&queue->members, member);
    heap_remove(&queue->members, member);
  }
  // Restarting from 0 keeps rounding errors from growing with the length of the run.
  if (!queue->members.count) queue->served = queue->key_sum = 0;
}

static inline void virtual_time_set_rate(Clock *clock, VirtualTimeQueue *queue, double rate) {
  if (queue->updated_s != clock->now_s) virtual_time_advance(queue, clock->now_s);
  queue->rate = rate;
  if (!queue->members.count) {
    timer_cancel(clock, &queue->timer, TIMER_FINISH);
    return;
  }
  double remaining = queue->members.items[0].key - queue->served;
  double wait_s = LIKELY(remaining > 0) ? remaining / rate + queue->carried_error_s : 0;
  double finish_s = clock->now_s + wait_s;
  queue->timer_error_s = wait_s - (finish_s - clock->now_s);
  timer_set(clock, &queue->timer, TIMER_FINISH, clock_get_effective_time_s(clock, finish_s));
}

// Call when the timer has fired. The first member is done, whatever its rounding residue.
static inline void virtual_time_advance_to_first(Clock *clock, VirtualTimeQueue *queue) {
  if (UNLIKELY(clock->slot_s > 0)) {
    // Members keep their shares until the end of the slot, so the others have been served until now.
    virtual_time_advance(queue, clock->now_s);
    if (queue->served < queue->members.items[0].key) queue->served = queue->members.items[0].key;
    return;
  }
  queue->served = queue->members.items[0].key;
  queue->carried_error_s = queue->timer.time_s == clock->now_s ? queue->timer_error_s : 0;
  queue->updated_s = clock->now_s;
}

// How long ago the first member finished. It is 0 without slots.
static inline double virtual_time_get_overshoot_s(const VirtualTimeQueue *queue) {
  double excess = queue->served - heap_get_min_key(&queue->members);
  return excess > 0 && queue->rate > 0 && queue->rate < __builtin_inf() ? excess / queue->rate : 0;
}

// Whether a member finishes in the current instant. The queue must have been advanced to it.
static inline bool virtual_time_has_finished(const Clock *clock, const VirtualTimeQueue *queue) {
  if (!queue->members.count) return false;
  double tolerance = TIME_TOLERANCE * (queue->served + queue->rate * clock->now_s);
  return !(queue->members.items[0].key > queue->served + tolerance);
}

// Removes and returns a member that finishes in the current instant, or NULL.
static inline HeapEntry *virtual_time_pop_finished(Clock *clock, VirtualTimeQueue *queue) {
  if (!virtual_time_has_finished(clock, queue)) return nullptr;
  HeapEntry *member = queue->members.items[0].entry;
  virtual_time_remove(clock, queue, member);
  return member;
}
