// The transfers of ns3_overhead.py as a standalone ns-3 program. Each sender uploads one block per period, over two
// links and a persistent connection. Queues and TCP have the same configuration as in mecsim.
// Usage: ns3_plain SENDERS BYTES PERIOD_S ROUNDS. Prints the number of completed transfers and their mean delay.
#include <cstdio>
#include <ns3/boolean.h>
#include <ns3/config.h>
#include <ns3/inet-socket-address.h>
#include <ns3/internet-stack-helper.h>
#include <ns3/ipv4-address-helper.h>
#include <ns3/ipv4-global-routing-helper.h>
#include <ns3/point-to-point-helper.h>
#include <ns3/simulator.h>
#include <ns3/string.h>
#include <ns3/tcp-socket-factory.h>
#include <ns3/traffic-control-helper.h>
#include <ns3/uinteger.h>

using namespace ns3;

namespace {

// Connections are established before this time.
constexpr double FIRST_ROUND_S = 1;

struct Workload {
  uint32_t sender_count, bytes;
  double period_s;
  uint32_t round_count;
  uint64_t completed_count = 0;
  double total_delay_s = 0;
  std::map<Ptr<Socket>, uint64_t> received_bytes = {};
};

void on_receive(Workload *workload, Ptr<Socket> socket) {
  uint64_t &total = workload->received_bytes[socket];
  total += socket->Recv()->GetSize();
  if (total % workload->bytes != 0) return;
  uint64_t round = total / workload->bytes - 1;
  workload->completed_count++;
  workload->total_delay_s += Simulator::Now().GetSeconds() - (FIRST_ROUND_S + round * workload->period_s);
}

void on_accept(Workload *workload, Ptr<Socket> socket, const Address &) {
  socket->SetRecvCallback(MakeBoundCallback(on_receive, workload));
}

void upload_block(const Workload *workload, Ptr<Socket> socket, uint32_t round) {
  socket->Send(Create<Packet>(workload->bytes));
  if (round + 1 < workload->round_count)
    Simulator::Schedule(Seconds(workload->period_s), upload_block, workload, socket, round + 1);
}

Ipv4Address connect_hosts(const NodeContainer &ends, const char *rate, const char *latency, const char *subnet) {
  PointToPointHelper link_helper;
  link_helper.SetDeviceAttribute("DataRate", StringValue(rate));
  link_helper.SetChannelAttribute("Delay", StringValue(latency));
  link_helper.SetQueue("ns3::DropTailQueue", "MaxSize", StringValue("1p"));
  NetDeviceContainer devices = link_helper.Install(ends);
  TrafficControlHelper queues;
  queues.SetRootQueueDisc("ns3::FqCoDelQueueDisc", "Target", StringValue("1000s"), "MaxSize", StringValue("100000000p"),
                          "EnableSetAssociativeHash", BooleanValue(true));
  queues.Install(devices);
  return Ipv4AddressHelper(subnet, "255.255.255.0").Assign(devices).GetAddress(1);
}

void configure_tcp(const Workload &workload) {
  const uint32_t segment_bytes = 1460, pipe_segments = 74; // 50 Mbps x 14.7 ms, plus the initial window of 10
  Config::SetDefault("ns3::TcpL4Protocol::SocketType", StringValue("ns3::TcpNewReno"));
  Config::SetDefault("ns3::TcpSocket::SegmentSize", UintegerValue(segment_bytes));
  Config::SetDefault("ns3::TcpSocket::InitialCwnd", UintegerValue(pipe_segments));
  Config::SetDefault("ns3::TcpSocket::RcvBufSize", UintegerValue((pipe_segments + pipe_segments / 8) * segment_bytes));
  Config::SetDefault("ns3::TcpSocket::SndBufSize", UintegerValue(2 * workload.bytes));
  Config::SetDefault("ns3::TcpSocket::DelAckCount", UintegerValue(1));
  Config::SetDefault("ns3::TcpSocketBase::MinRto", TimeValue(MilliSeconds(200)));
  Config::SetDefault("ns3::TcpSocketBase::Timestamp", BooleanValue(false));
}

} // namespace

int main(int argc, char **argv) {
  if (argc != 5) return 2;
  auto parse_count = [argv](int index) { return static_cast<uint32_t>(std::stoul(argv[index])); };
  Workload workload{parse_count(1), parse_count(2), std::stod(argv[3]), parse_count(4)};
  Simulator::SetScheduler(ObjectFactory("ns3::PriorityQueueScheduler"));
  configure_tcp(workload);
  NodeContainer hosts;
  hosts.Create(3);
  InternetStackHelper stack;
  stack.SetIpv6StackInstall(false);
  stack.Install(hosts);
  connect_hosts(NodeContainer(hosts.Get(0), hosts.Get(1)), "100Mbps", "2ms", "10.0.0.0");
  InetSocketAddress cloud(connect_hosts(NodeContainer(hosts.Get(1), hosts.Get(2)), "50Mbps", "5ms", "10.0.1.0"), 5001);
  Ipv4GlobalRoutingHelper::PopulateRoutingTables();

  Ptr<Socket> listener = Socket::CreateSocket(hosts.Get(2), TcpSocketFactory::GetTypeId());
  listener->Bind(cloud);
  listener->Listen();
  listener->SetAcceptCallback({}, MakeBoundCallback(on_accept, &workload));
  for (uint32_t i = 0; i < workload.sender_count; i++) {
    Ptr<Socket> socket = Socket::CreateSocket(hosts.Get(0), TcpSocketFactory::GetTypeId());
    Simulator::ScheduleNow([socket, cloud] { socket->Connect(cloud); });
    Simulator::Schedule(Seconds(FIRST_ROUND_S), upload_block, &workload, socket, 0);
  }
  Simulator::Run();
  Simulator::Destroy();
  printf("%lu %.9f\n", static_cast<unsigned long>(workload.completed_count),
         workload.total_delay_s / workload.completed_count);
}
