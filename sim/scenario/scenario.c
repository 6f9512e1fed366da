#include "sim/scenario/scenario.h"

#include <stdio.h>

Name format_node_name(const Scenario *scenario, int32_t node) {
  static const char *const kinds[] = {"device", "edge", "cloud"};
  const int32_t first[] = {scenario->server_count, 0, scenario->edge_count};
  Name name = {"controller"};
  if (node == CONTROLLER) return name;
  Tier tier = get_node_tier(scenario, node);
  snprintf(name.text, sizeof name.text, "%s%d", kinds[tier], node - first[tier]);
  return name;
}

const char *get_tier_name(Tier tier) {
  static const char *const names[] = {"local", "edge", "cloud"};
  return names[tier];
}
