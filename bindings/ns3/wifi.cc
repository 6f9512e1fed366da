// 802.11ac at one fixed modulation, with an access point and a channel for each cell.
#include "bindings/ns3/wireless_cell.h"

#include <ns3/arp-cache.h>
#include <ns3/boolean.h>
#include <ns3/config.h>
#include <ns3/ipv4-interface.h>
#include <ns3/ipv4-l3-protocol.h>
#include <ns3/queue-size.h>
#include <ns3/ssid.h>
#include <ns3/sta-wifi-mac.h>
#include <ns3/string.h>
#include <ns3/uinteger.h>
#include <ns3/wifi-mpdu.h>
#include <ns3/wifi-net-device.h>
#include <ns3/yans-wifi-helper.h>

namespace shim {
namespace {

Ptr<WifiMac> get_mac(const Ptr<NetDevice> &device) {
  return StaticCast<WifiNetDevice>(device)->GetMac();
}

void count_drop(int64_t *drops, WifiMacDropReason, Ptr<const WifiMpdu> frame) {
  *drops += frame->GetHeader().HasData();
}

class WifiCell final : public WirelessCell {
public:
  WifiCell(const Ns3Link &link, WirelessContext &wireless_context) : WirelessCell(link, wireless_context.cell_count++) {
    // TCP's window bounds these queues.
    Config::SetDefault("ns3::WifiMacQueue::MaxSize", QueueSizeValue(QueueSize("1000000p")));
    Config::SetDefault("ns3::WifiMacQueue::MaxDelay", TimeValue(Seconds(1000)));

    WifiHelper wifi;
    wifi.SetStandard(WIFI_STANDARD_80211ac);
    wifi.SetRemoteStationManager("ns3::ConstantRateWifiManager", "DataMode",
                                 StringValue("VhtMcs" + std::to_string(link.mcs)), "ControlMode",
                                 StringValue("OfdmRate24Mbps"));
    YansWifiPhyHelper phy;
    phy.SetChannel(YansWifiChannelHelper::Default().Create());
    phy.Set("ChannelSettings", StringValue("{0, " + std::to_string(link.width_mhz) + ", BAND_5GHZ, 0}"));
    for (const char *name : {"Antennas", "MaxSupportedTxSpatialStreams", "MaxSupportedRxSpatialStreams"})
      phy.Set(name, UintegerValue(link.antennas));

    WifiMacHelper mac;
    SsidValue ssid(Ssid(link.name));
    mac.SetType("ns3::StaWifiMac", "Ssid", ssid, "MaxMissedBeacons", UintegerValue(1000000));
    stations = wifi.Install(phy, mac, devices);
    mac.SetType("ns3::ApWifiMac", "Ssid", ssid);
    access_point = wifi.Install(phy, mac, base_station).Get(0);
    wireless_context.next_stream +=
        wifi.AssignStreams(NetDeviceContainer(stations, access_point), wireless_context.next_stream);

    add_interface(access_point, 1);
    for (uint32_t i = 0; i < stations.GetN(); i++) add_interface(stations.Get(i), 0);
  }

  bool advance_association() override {
    for (uint32_t i = 0; i < stations.GetN(); i++)
      if (!StaticCast<StaWifiMac>(get_mac(stations.Get(i)))->IsAssociated()) return false;
    if (probe_count == 2 * stations.GetN()) return true;
    // Sends one probe per call, because ns-3 can hang if the block-ack requests that they trigger collide.
    uint32_t station = probe_count / 2, direction = probe_count % 2;
    probe_count++;
    send_probe(get_port(station, direction), direction == 0 ? access_point : stations.Get(station));
    return false;
  }

  Port get_port(int device, int direction) const override {
    const uint32_t subnet = Ipv4Address("172.16.0.1").Get();
    return direction == 0 ? Port{stations.Get(device), Ipv4Address(subnet)}
                          : Port{access_point, Ipv4Address(subnet + 1 + device)};
  }

  Time get_round_trip_time() const override {
    return MilliSeconds(6);
  }

private:
  void add_interface(const Ptr<NetDevice> &device, int direction) {
    get_mac(device)->TraceConnectWithoutContext("DroppedMpdu", MakeBoundCallback(count_drop, &drops[direction]));
    Router::add_interface(device);
  }

  // Adds a permanent ARP entry for `neighbour` and sends it a packet. Call after association, which clears the ARP
  // cache.
  static void send_probe(const Port &port, const Ptr<NetDevice> &neighbour) {
    Ptr<Ipv4L3Protocol> ip = port.device->GetNode()->GetObject<Ipv4L3Protocol>();
    ArpCache::Entry *entry = ip->GetInterface(ip->GetInterfaceForDevice(port.device))->GetArpCache()->Add(port.gateway);
    entry->SetMacAddress(neighbour->GetAddress());
    entry->MarkPermanent();
    const uint16_t experimental_protocol = 0x88b5;
    port.device->Send(Create<Packet>(1), neighbour->GetAddress(), experimental_protocol);
  }

  NetDeviceContainer stations;
  Ptr<NetDevice> access_point;
  uint32_t probe_count = 0;
};

} // namespace

std::unique_ptr<WirelessCell> create_wifi_cell(const Ns3Link &link, WirelessContext &wireless_context) {
  return std::make_unique<WifiCell>(link, wireless_context);
}

} // namespace shim
