// One link of the model: a point-to-point channel with a fair queue at each end. With Wi-Fi or LTE, the wireless hop
// determines the rate, and the point-to-point channel in series with it adds only the link's latency and loss.
#pragma once

#include "bindings/ns3/wireless_cell.h"

#include <ns3/boolean.h>
#include <ns3/error-model.h>
#include <ns3/pcap-file-wrapper.h>
#include <ns3/point-to-point-helper.h>
#include <ns3/point-to-point-net-device.h>
#include <ns3/queue-disc.h>
#include <ns3/string.h>
#include <ns3/traffic-control-helper.h>
#include <ns3/traffic-control-layer.h>

namespace shim {

class Link {
public:
  Link(const Ns3Link &description, const NodeContainer &ends, std::unique_ptr<WirelessCell> radio, bool uses_codel)
      : spec(description), wireless_cell(std::move(radio)),
        can_lose_packets(wireless_cell || uses_codel || spec.packet_loss > 0) {
    const double unlimited_bps = 1e12;
    PointToPointHelper helper;
    helper.SetChannelAttribute("Delay", TimeValue(NanoSeconds(spec.latency_ns)));
    // A device queue of one packet keeps the backlog in the fair queue.
    helper.SetQueue("ns3::DropTailQueue", "MaxSize", StringValue("1p"));
    net_devices = helper.Install(ends);
    for (int direction = 0; direction < 2; direction++) {
      get_net_device(direction)->SetDataRate(
          DataRate(llround(wireless_cell ? unlimited_bps : spec.rate_bps[direction])));
      Router::add_interface(get_net_device(direction));
      queues[direction] = add_queue(get_net_device(direction), uses_codel);
    }
  }

  void enable_packet_loss(int64_t &next_stream) {
    for (int direction = 0; direction < 2; direction++) {
      Ptr<RateErrorModel> errors = CreateObject<RateErrorModel>();
      errors->SetUnit(RateErrorModel::ERROR_UNIT_PACKET);
      errors->SetRate(spec.packet_loss);
      next_stream += errors->AssignStreams(next_stream);
      Ptr<PointToPointNetDevice> receiver = get_net_device(1 - direction);
      receiver->SetReceiveErrorModel(errors);
      receiver->TraceConnectWithoutContext("PhyRxDrop", MakeBoundCallback(count_loss, &losses[direction]));
    }
  }

  // Writes the packet headers of both directions, as seen at endpoint 0, to `path`, with times relative to `*origin`.
  // Returns false if the file cannot be opened.
  bool start_capture(const std::string &path, const Time *origin) {
    const uint32_t ppp = 9, header_bytes = 96;
    capture_path = path;
    capture_file = CreateObjectWithAttributes<PcapFileWrapper>("NanosecMode", BooleanValue(true));
    capture_file->Open(path, std::ios::out);
    if (capture_file->Fail()) return false;
    capture_file->Init(ppp, header_bytes);
    get_net_device(0)->TraceConnectWithoutContext("PromiscSniffer",
                                                  MakeBoundCallback(write_capture_record, capture_file, origin));
    return true;
  }

  bool close_capture() {
    if (capture_file) capture_file->Close();
    return !capture_file || !capture_file->Fail();
  }

  // Returns the transmitting port of each hop that a packet takes in `direction`, in order.
  std::vector<Port> get_ports(int direction, int device) const {
    Port wired_port{get_net_device(direction)};
    if (!wireless_cell) return {wired_port};
    return direction == 0 ? std::vector{wireless_cell->get_port(device, 0), wired_port}
                          : std::vector{wired_port, wireless_cell->get_port(device, 1)};
  }

  Ns3Counts get_counters(int direction) const {
    const QueueDisc::Stats &queue = queues[direction]->GetStats();
    return {queue.nTotalSentPackets,
            queue.nTotalDroppedPackets + losses[direction] + (wireless_cell ? wireless_cell->drops[direction] : 0),
            retransmissions[direction]};
  }

  const Ns3Link spec;
  const std::unique_ptr<WirelessCell> wireless_cell; // null for a wired link
  const bool can_lose_packets;
  int64_t retransmissions[2] = {0, 0};
  std::string capture_path;

private:
  Ptr<PointToPointNetDevice> get_net_device(int direction) const {
    return StaticCast<PointToPointNetDevice>(net_devices.Get(direction));
  }

  static Ptr<QueueDisc> add_queue(const Ptr<NetDevice> &device, bool uses_codel) {
    TrafficControlHelper helper;
    if (uses_codel)
      helper.SetRootQueueDisc("ns3::FqCoDelQueueDisc");
    else
      helper.SetRootQueueDisc("ns3::FqCoDelQueueDisc", "Target", StringValue("1000s"), "MaxSize",
                              StringValue("100000000p"), "EnableSetAssociativeHash", BooleanValue(true));
    Ptr<QueueDisc> queue = helper.Install(device).Get(0);
    // A node that is already initialized does not detect new queue disciplines without a rescan.
    device->GetNode()->GetObject<TrafficControlLayer>()->ScanDevices();
    queue->Initialize();
    return queue;
  }

  static void count_loss(int64_t *count, Ptr<const Packet>) {
    ++*count;
  }

  static void write_capture_record(Ptr<PcapFileWrapper> file, const Time *origin, Ptr<const Packet> packet) {
    file->Write(Simulator::Now() - *origin, packet);
  }

  NetDeviceContainer net_devices;
  Ptr<QueueDisc> queues[2];
  int64_t losses[2] = {0, 0};
  Ptr<PcapFileWrapper> capture_file;
};

} // namespace shim
