// The messages between mecsim and its worker. The worker is started as `mecsim-ns3 VERSION [CAPTURE_PREFIX]`, with a
// stream socket as file descriptor NS3_SOCKET. On failure it prints a message to standard error and exits.
#pragma once

#include "bindings/ns3/shim.h"

constexpr int NS3_SOCKET = 3;

// REQUEST_ADVANCE and later kinds are synchronous: their replies end with REPLY_DONE. Earlier kinds have no reply, and
// are buffered until the next synchronous request.
typedef enum : uint8_t {
  REQUEST_OPEN, // first closes any open network
  REQUEST_LINK,
  REQUEST_ASSOCIATE,
  REQUEST_HOP,
  REQUEST_PATH, // consists of the hops sent since the previous path
  REQUEST_START,
  REQUEST_CANCEL,
  REQUEST_ADVANCE,        // the reply has a `step`
  REQUEST_RECEIVED_BYTES, // the reply has `bytes`
  REQUEST_COUNTS,         // REPLY_COUNTS for each direction of each link, in order
  REQUEST_CLOSE,
} RequestKind;

typedef struct {
  RequestKind kind;
  int64_t time_ns; // the time limit of REQUEST_ADVANCE; other requests first advance the clock to it
  union {
    Ns3Link link;
    Ns3Settings settings;
    Ns3Hop hop;
    int32_t device;
    struct {
      uint64_t id, bytes;
      int32_t path;
    } transfer;
  };
} Request;

typedef enum : uint8_t {
  REPLY_HEARTBEAT, // sent periodically while the worker is processing events
  REPLY_COUNTS,
  REPLY_DONE,
} ReplyKind;

typedef struct {
  ReplyKind kind;
  union {
    Ns3Counts counts;
    Ns3Step step;
    uint64_t bytes;
  };
} Reply;
