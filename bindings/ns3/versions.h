// Code that depends on the ns-3 release. mk/ns3.mk defines NS3_MINOR.
#pragma once

static_assert(NS3_MINOR >= 37, "mecsim needs ns-3.37 or later");

// The parameter type of the callbacks of Ipv4RoutingProtocol::RouteInput.
#if NS3_MINOR >= 39
template <typename Callback> using RouteCallback = const Callback &;
#else
template <typename Callback> using RouteCallback = Callback;
#endif

// From 3.43 on, the smoothed round-trip time is a separate field, from which BBR takes its first pacing rate.
template <typename SocketState, typename Time>
void set_round_trip_time(SocketState &state, const Time &round_trip_time) {
  state.m_lastRtt = state.m_minRtt = round_trip_time;
#if NS3_MINOR >= 43
  state.m_srtt = round_trip_time;
#endif
}
