// The LTE radio access network, FDD with one antenna. There is no packet core: edge servers are at the base station.
#include "bindings/ns3/wireless_cell.h"

#include <ns3/boolean.h>
#include <ns3/config.h>
#include <ns3/double.h>
#include <ns3/epc-ue-nas.h>
#include <ns3/eps-bearer-tag.h>
#include <ns3/lte-enb-net-device.h>
#include <ns3/lte-enb-rrc.h>
#include <ns3/lte-helper.h>
#include <ns3/lte-ue-net-device.h>
#include <ns3/lte-ue-rrc.h>
#include <ns3/string.h>
#include <ns3/uinteger.h>

namespace shim {
namespace {

// All cells share one helper, because each helper assigns cell IDs starting at 1.
Ptr<LteHelper> get_lte_helper(WirelessContext &wireless_context) {
  if (!wireless_context.lte_helper) {
    Config::SetDefault("ns3::LteEnbRrc::EpsBearerToRlcMapping", StringValue("RlcUmAlways"));
    Config::SetDefault("ns3::LteRlcUm::MaxTxBufferSize", UintegerValue(UINT32_MAX)); // bounded by TCP's window
    Config::SetDefault("ns3::LteUePhy::EnableRlfDetection", BooleanValue(false));
    Ptr<LteHelper> helper = CreateObject<LteHelper>();
    helper->SetSpectrumChannelAttribute("MaxLossDb", DoubleValue(120)); // skips signals from other cells
    wireless_context.lte_helper = helper;
  }
  return StaticCast<LteHelper>(wireless_context.lte_helper);
}

// Returns the period of the sounding reference signal, which must have a separate slot for each device.
uint32_t compute_sounding_period_ms(int device_count) {
  uint32_t period_ms = 40;
  while (period_ms < 320 && period_ms <= 2U * device_count) period_ms *= 2;
  return period_ms;
}

class LteCell : public WirelessCell {
public:
  LteCell(const Ns3Link &link, WirelessContext &wireless_context)
      : WirelessCell(link, wireless_context.cell_count++), helper(get_lte_helper(wireless_context)),
        period_ms(compute_sounding_period_ms(link.device_count)) {
    Config::SetDefault("ns3::LteEnbRrc::SrsPeriodicity", UintegerValue(period_ms));
    helper->SetEnbDeviceAttribute("UlBandwidth", UintegerValue(link.resource_blocks[0]));
    helper->SetEnbDeviceAttribute("DlBandwidth", UintegerValue(link.resource_blocks[1]));
    station = StaticCast<LteEnbNetDevice>(helper->InstallEnbDevice(base_station).Get(0));
    ue_devices = helper->InstallUeDevice(devices);
    wireless_context.next_stream += helper->AssignStreams(NetDeviceContainer(ue_devices, NetDeviceContainer(station)),
                                                          wireless_context.next_stream);
    Router::add_interface(station);
    for (uint32_t i = 0; i < ue_devices.GetN(); i++) {
      get_ue_device(i)->GetRrc()->SetUseRlcSm(false); // without a packet core, the default generates saturation traffic
      Router::add_interface(ue_devices.Get(i));
    }
  }

  // Attaches devices in batches, because random access has a limited number of preambles.
  bool advance_association() override {
    const uint32_t batch_size = 8;
    for (; bearer_count < attached_count; bearer_count++) {
      if (!is_connected(bearer_count)) return false;
      add_bearer(bearer_count);
    }
    if (attached_count == ue_devices.GetN()) return Simulator::Now() >= ready_time;
    for (; attached_count < std::min(bearer_count + batch_size, ue_devices.GetN()); attached_count++) {
      get_ue_device(attached_count)->GetNas()->ActivateEpsBearer(bearer, EpcTft::Default());
      helper->Attach(ue_devices.Get(attached_count), station);
    }
    return false;
  }

  Port get_port(int device, int direction) const override {
    if (direction == 0) return {ue_devices.Get(device)};
    EpsBearerTag tag(get_ue_device(device)->GetRrc()->GetRnti(), 1);
    return {station, Ipv4Address::GetAny(), [tag](const Packet &packet) { packet.AddPacketTag(tag); }};
  }

  Time get_round_trip_time() const override {
    return MilliSeconds(15);
  }

private:
  Ptr<LteUeNetDevice> get_ue_device(uint32_t device) const {
    return StaticCast<LteUeNetDevice>(ue_devices.Get(device));
  }

  bool is_connected(uint32_t device) const {
    Ptr<LteUeRrc> rrc = get_ue_device(device)->GetRrc();
    return rrc->GetState() == LteUeRrc::CONNECTED_NORMALLY &&
           station->GetRrc()->GetUeManager(rrc->GetRnti())->GetState() == UeManager::CONNECTED_NORMALLY;
  }

  void add_bearer(uint32_t device) {
    EpcEnbS1SapUser::DataRadioBearerSetupRequestParameters request{};
    request.rnti = get_ue_device(device)->GetRrc()->GetRnti();
    request.bearer = bearer;
    station->GetRrc()->GetS1SapUser()->DataRadioBearerSetupRequest(request);
    // The scheduler uses the slowest modulation for a device until it has received its sounding reference signal.
    ready_time = Simulator::Now() + MilliSeconds(2 * period_ms);
  }

  const EpsBearer bearer{EpsBearer::NGBR_VIDEO_TCP_DEFAULT};
  Ptr<LteHelper> helper;
  uint32_t period_ms, attached_count = 0, bearer_count = 0;
  Time ready_time;
  Ptr<LteEnbNetDevice> station;
  NetDeviceContainer ue_devices;
};

} // namespace

std::unique_ptr<WirelessCell> create_lte_cell(const Ns3Link &link, WirelessContext &wireless_context) {
  return std::make_unique<LteCell>(link, wireless_context);
}

} // namespace shim
