// Both endpoints of a TCP connection, which carries one transfer at a time.
#pragma once

#include "bindings/ns3/socket.h"

namespace shim {

class Connection {
public:
  struct Listener {
    virtual void on_transfer_arrived(Connection &connection) = 0;
    virtual void on_transfer_acknowledged(Connection &connection) = 0; // all bytes of the transfer are acknowledged
    virtual void on_connection_failed(Connection &connection) = 0;
  };

  Connection(Listener &event_listener, const Path &route, int32_t route_index)
      : path(route), path_index(route_index), listener(event_listener), sender(CreateObject<PathSocket>(&route)),
        receiver(CreateObject<PathSocket>(&route)) {}

  // Returns false if `port` is in use.
  bool open(uint16_t port, const ObjectFactory &congestion, bool with_handshake) {
    if (!sender->bind(0, port, congestion) || !receiver->bind(1, port, congestion)) return false;
    sender->SetSendCallback(MakeCallback(&Connection::on_send_buffer_available, this));
    receiver->SetRecvCallback(MakeCallback(&Connection::on_data, this));
    sender->SetConnectCallback({}, MakeCallback(&Connection::on_error, this));
    sender->SetCloseCallbacks(MakeCallback(&Connection::on_error, this), MakeCallback(&Connection::on_error, this));
    if (with_handshake) {
      receiver->await_syn();
      sender->send_syn();
    } else {
      receiver->set_established();
      sender->set_established();
    }
    return true;
  }

  void start_transfer(uint64_t id, uint64_t bytes) {
    transfer_id = id;
    size_bytes = unwritten_bytes = bytes;
    received_bytes = 0;
    is_acknowledged = false;
    fill_send_buffer();
  }

  void abort() {
    sender->abort();
    receiver->abort();
  }

  const Path &path;
  const int32_t path_index;
  uint64_t transfer_id = 0, received_bytes = 0;

private:
  // Writes whole segments in batches instead of on every acknowledgement, because each write schedules an event.
  void fill_send_buffer() {
    uint64_t available_segments = sender->GetTxAvailable() / SEGMENT_BYTES;
    uint64_t bytes = std::min(unwritten_bytes, available_segments * SEGMENT_BYTES);
    if (bytes == 0 || (bytes < unwritten_bytes && available_segments < path.pipe_segments / 8)) return;
    unwritten_bytes -= bytes;
    sender->Send(Create<Packet>(bytes), 0);
  }

  void on_send_buffer_available(Ptr<Socket>, uint32_t) {
    fill_send_buffer();
    // An acknowledgement that also ends loss recovery triggers this callback twice.
    if (is_acknowledged || received_bytes < size_bytes || !sender->is_all_acknowledged()) return;
    is_acknowledged = true;
    listener.on_transfer_acknowledged(*this);
  }

  void on_data(Ptr<Socket> socket) {
    received_bytes += socket->Recv()->GetSize();
    if (received_bytes == size_bytes) listener.on_transfer_arrived(*this);
  }

  void on_error(Ptr<Socket>) {
    listener.on_connection_failed(*this);
  }

  Listener &listener;
  Ptr<PathSocket> sender, receiver;
  uint64_t size_bytes = 0, unwritten_bytes = 0;
  bool is_acknowledged = false;
};

} // namespace shim
