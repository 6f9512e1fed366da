// Extends ns-3's TCP socket so that it can start in the established state, and close immediately.
#pragma once

#include "bindings/ns3/path.h"
#include "bindings/ns3/versions.h"

#include <ns3/config.h>
#include <ns3/rtt-estimator.h>
#include <ns3/tcp-congestion-ops.h>
#include <ns3/tcp-l4-protocol.h>
#include <ns3/tcp-prr-recovery.h>
#include <ns3/tcp-rx-buffer.h>
#include <ns3/tcp-socket-base.h>
#include <ns3/tcp-tx-buffer.h>
#include <ns3/uinteger.h>

namespace shim {

class PathSocket : public TcpSocketBase {
public:
  static void set_defaults() {
    Config::SetDefault("ns3::TcpSocket::SegmentSize", UintegerValue(SEGMENT_BYTES));
    Config::SetDefault("ns3::TcpSocket::InitialCwnd", UintegerValue(INITIAL_SEGMENTS));
    Config::SetDefault("ns3::TcpSocket::DelAckCount", UintegerValue(1));
    Config::SetDefault("ns3::TcpSocket::ConnTimeout", TimeValue(Seconds(1)));
    Config::SetDefault("ns3::TcpSocket::ConnCount", UintegerValue(15));
    Config::SetDefault("ns3::TcpSocket::DataRetries", UintegerValue(15));
    Config::SetDefault("ns3::TcpSocketBase::MinRto", TimeValue(MilliSeconds(200)));
    // TCP timestamps would round each round-trip time to whole milliseconds.
    Config::SetDefault("ns3::TcpSocketBase::Timestamp", BooleanValue(false));
    Config::SetDefault("ns3::Ipv4L3Protocol::DefaultTtl", UintegerValue(255));
  }

  explicit PathSocket(const Path *route) : path(route) {}

  // Binds the socket as the sending (`end` 0) or receiving (`end` 1) endpoint. Returns false if `sender_port` is in
  // use.
  bool bind(int end, uint16_t sender_port, const ObjectFactory &congestion) {
    const uint16_t ports[2] = {sender_port, 5001};
    SetNode(path->hosts[end]);
    SetTcp(path->hosts[end]->GetObject<TcpL4Protocol>());
    SetRtt(CreateObject<RttMeanDeviation>());
    SetCongestionControlAlgorithm(congestion.Create<TcpCongestionOps>());
    SetRecoveryAlgorithm(CreateObject<TcpPrrRecovery>());
    // The send buffer limits the window, because ns-3.37 crashes if the receive buffer is exactly full during recovery.
    SetSndBufSize(path->get_window_bytes());
    SetRcvBufSize(2 * path->get_window_bytes());
    SetInitialSSThresh(path->get_window_bytes());
    m_synCount = m_synRetries;
    m_dataRetrCount = m_dataRetries;
    m_endPoint = m_tcp->Allocate(nullptr, path->addresses[end], ports[end], path->addresses[1 - end], ports[1 - end]);
    if (!m_endPoint) return false;
    m_tcp->AddSocket(this);
    SetupCallback();
    return true;
  }

  void send_syn() {
    DoConnect();
  }

  // In SYN_SENT, the socket answers a SYN as a listener would, but without creating a second socket.
  void await_syn() {
    m_state = SYN_SENT;
  }

  // Sets the state of a connection whose earlier transfers have measured the round-trip time and opened the window.
  void set_established() {
    const SequenceNumber32 first(1);
    m_state = ESTABLISHED;
    m_connected = true;
    m_tcb->m_highTxMark = m_tcb->m_nextTxSequence = m_highRxAckMark = first;
    m_txBuffer->SetHeadSequence(first);
    m_tcb->m_rxBuffer->SetNextRxSequence(first);
    m_rcvWindShift = m_sndWindShift = CalculateWScale();
    m_rWnd = GetRcvBufSize();
    m_tcb->m_cWnd = m_tcb->m_cWndInfl = path->pipe_segments * SEGMENT_BYTES;
    m_tcb->m_ssThresh = GetInitialSSThresh();
    m_rtt->Measurement(path->round_trip_time);
    set_round_trip_time(*m_tcb, path->round_trip_time);
    m_rto = Max(3 * path->round_trip_time, m_minRto);
    m_congestionControl->CongestionStateSet(m_tcb, TcpSocketState::CA_OPEN);
  }

  bool is_all_acknowledged() const {
    return m_txBuffer->Size() == 0;
  }

  // Closes the socket without sending a packet or invoking a callback.
  void abort() {
    SetSendCallback({});
    SetRecvCallback({});
    SetConnectCallback({}, {});
    SetCloseCallbacks({}, {});
    m_state = CLOSED;
    DeallocateEndPoint();
    // Extends the socket's lifetime, because events already scheduled for the current time hold a raw pointer to it.
    Simulator::ScheduleNow([retained_socket = Ptr<PathSocket>(this)] {});
  }

private:
  uint32_t SendDataPacket(SequenceNumber32 sequence, uint32_t bytes, bool with_ack) override {
    if (sequence < m_tcb->m_highTxMark) path->count_retransmission();
    return TcpSocketBase::SendDataPacket(sequence, bytes, with_ack);
  }

  const Path *path;
};

} // namespace shim
