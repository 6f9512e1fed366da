// Advances ns-3's simulation time under the caller's control.
#pragma once

#include "bindings/ns3/shim.h"

#include <ns3/priority-queue-scheduler.h>
#include <ns3/simulator.h>

namespace shim {
using namespace ns3;

// Calls the host's heartbeat every 4096 events, so that a long step can be distinguished from a hang.
class HeartbeatScheduler : public PriorityQueueScheduler {
public:
  static TypeId GetTypeId() {
    static TypeId id =
        TypeId("shim::HeartbeatScheduler").SetParent<PriorityQueueScheduler>().AddConstructor<HeartbeatScheduler>();
    return id;
  }

  Event RemoveNext() override {
    if (++event_count % 4096 == 0) host.send_heartbeat(host.context);
    return PriorityQueueScheduler::RemoveNext();
  }

  // Static because ns-3 instantiates the scheduler and provides no accessor for it.
  static inline Ns3HostCallbacks host;

private:
  uint32_t event_count = 0;
};

class Clock {
public:
  explicit Clock(const Ns3HostCallbacks &host) {
    HeartbeatScheduler::host = host;
    Simulator::SetScheduler(ObjectFactory(HeartbeatScheduler::GetTypeId().GetName()));
  }

  int64_t get_time_ns() const {
    return (Simulator::Now() - origin).GetNanoSeconds();
  }

  // Schedules its own stop event, because Simulator::Stop(delay) cannot be cancelled if an arrival ends the run
  // earlier.
  void run_until(int64_t time_ns) const {
    EventId stop_event;
    if (time_ns != INT64_MAX)
      stop_event = Simulator::Schedule(NanoSeconds(time_ns - get_time_ns()), [] { Simulator::Stop(); });
    Simulator::Run();
    stop_event.Cancel();
  }

  Time origin;
};

} // namespace shim
