// Table-based routing. Each path has its own pair of addresses, so packets follow exactly the model's route.
#pragma once

#include "bindings/ns3/versions.h"

#include <functional>
#include <ns3/internet-stack-helper.h>
#include <ns3/ipv4-route.h>
#include <ns3/ipv4-routing-protocol.h>
#include <ns3/ipv4-static-routing-helper.h>
#include <ns3/node.h>
#include <unordered_map>

namespace shim {
using namespace ns3;

// The next hop from a host to one neighbour.
struct Port {
  Ptr<NetDevice> device;
  Ipv4Address gateway = Ipv4Address::GetAny();
  std::function<void(const Packet &)> tag_packet = nullptr; // optional: tags each packet forwarded through `device`
};

class Router : public Ipv4RoutingProtocol {
public:
  static Ptr<Node> create_host() {
    Ptr<Node> node = CreateObject<Node>();
    InternetStackHelper stack;
    stack.SetIpv6StackInstall(false);
    stack.SetRoutingHelper(Ipv4StaticRoutingHelper());
    stack.Install(node);
    node->GetObject<Ipv4>()->SetRoutingProtocol(CreateObject<Router>());
    return node;
  }

  // Adds an IP interface for `device`, and returns its index.
  static uint32_t add_interface(const Ptr<NetDevice> &device) {
    Ptr<Ipv4> ip = device->GetNode()->GetObject<Ipv4>();
    uint32_t interface = ip->AddInterface(device);
    ip->SetUp(interface);
    return interface;
  }

  static void add_route(const Port &port, Ipv4Address source, Ipv4Address destination) {
    Ptr<Ipv4Route> route = Create<Ipv4Route>();
    route->SetSource(source);
    route->SetDestination(destination);
    route->SetGateway(port.gateway);
    route->SetOutputDevice(port.device);
    Ptr<Ipv4RoutingProtocol> router = port.device->GetNode()->GetObject<Ipv4>()->GetRoutingProtocol();
    StaticCast<Router>(router)->table[destination.Get()] = {route, port.tag_packet};
  }

  Ptr<Ipv4Route> RouteOutput(Ptr<Packet>, const Ipv4Header &header, Ptr<NetDevice>,
                             Socket::SocketErrno &error) override {
    error = Socket::ERROR_NOTERROR;
    return table.at(header.GetDestination().Get()).route;
  }

  // Forwards the packet if the table has an entry for its destination, and otherwise delivers it locally.
  bool RouteInput(Ptr<const Packet> packet, const Ipv4Header &header, Ptr<const NetDevice> device,
                  RouteCallback<UnicastForwardCallback> forward, RouteCallback<MulticastForwardCallback>,
                  RouteCallback<LocalDeliverCallback> deliver, RouteCallback<ErrorCallback>) override {
    auto found = table.find(header.GetDestination().Get());
    if (found == table.end()) {
      deliver(packet, header, ip->GetInterfaceForDevice(device));
      return true;
    }
    if (found->second.tag_packet) found->second.tag_packet(*packet);
    forward(found->second.route, packet, header);
    return true;
  }

  void SetIpv4(Ptr<Ipv4> ipv4) override {
    ip = PeekPointer(ipv4);
  }

  void NotifyInterfaceUp(uint32_t) override {}
  void NotifyInterfaceDown(uint32_t) override {}
  void NotifyAddAddress(uint32_t, Ipv4InterfaceAddress) override {}
  void NotifyRemoveAddress(uint32_t, Ipv4InterfaceAddress) override {}
  void PrintRoutingTable(Ptr<OutputStreamWrapper>, Time::Unit) const override {}

private:
  struct Entry {
    Ptr<Ipv4Route> route;
    std::function<void(const Packet &)> tag_packet;
  };

  Ipv4 *ip = nullptr;
  std::unordered_map<uint32_t, Entry> table; // by destination
};

} // namespace shim
