// The worker process: spawning it, exchanging messages with it, detecting its exit or stall, and reaping it.
#pragma once

#include "bindings/ns3/protocol.h"
#include "sim/packets/packets.h"

typedef struct Process Process;

// The process ends with the arena.
Process *process_start(Arena *arena, const PacketOptions *options);

// Requests are buffered until a reply is awaited.
void process_queue_request(Process *process, const Request *request);
// The next reply that is not a heartbeat. Raises an error if the worker exits or stalls.
Reply process_await_reply(Process *process);
