// The Wi-Fi or LTE network of one cell: a base station and stationary devices 2 m from it.
#pragma once

#include "bindings/ns3/router.h"
#include "bindings/ns3/shim.h"

#include <memory>
#include <ns3/constant-position-mobility-model.h>
#include <ns3/node-container.h>

namespace shim {

class WirelessCell {
public:
  // Cells are placed `spacing_m` apart, so that they do not interfere.
  WirelessCell(const Ns3Link &link, int cell) {
    const double spacing_m = 1e6, radius_m = 2;
    for (int i = 0; i < link.device_count; i++) {
      double angle = 2 * M_PI * i / link.device_count;
      devices.Add(create_host_at(cell * spacing_m + radius_m * cos(angle), radius_m * sin(angle)));
    }
    base_station = create_host_at(cell * spacing_m, 0);
  }

  virtual ~WirelessCell() = default;
  // Advances the association of devices with the base station. Called periodically until it returns true.
  virtual bool advance_association() = 0;
  // Returns the transmitting port between `device` and the base station, for `direction` up (0) or down (1).
  virtual Port get_port(int device, int direction) const = 0;
  // Returns the round-trip time that the wireless medium adds under load, which is used to size TCP's window.
  virtual Time get_round_trip_time() const = 0;

  Ptr<Node> base_station;
  int64_t drops[2] = {0, 0};

protected:
  NodeContainer devices;

private:
  static Ptr<Node> create_host_at(double x_m, double y_m) {
    Ptr<Node> node = Router::create_host();
    Ptr<MobilityModel> position = CreateObject<ConstantPositionMobilityModel>();
    position->SetPosition(Vector(x_m, y_m, 0));
    node->AggregateObject(position);
    return node;
  }
};

// State shared by the wireless cells of one network.
struct WirelessContext {
  int cell_count = 0;
  int64_t next_stream = 0; // random stream index; ns-3's automatic numbering is not reset between episodes
  Ptr<Object> lte_helper;
};

std::unique_ptr<WirelessCell> create_wifi_cell(const Ns3Link &link, WirelessContext &wireless_context);
std::unique_ptr<WirelessCell> create_lte_cell(const Ns3Link &link, WirelessContext &wireless_context);

} // namespace shim
