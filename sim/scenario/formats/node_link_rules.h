// The elements of NetworkX node-link JSON, which workflows and topologies both use.
#pragma once

#include "sim/scenario/formats/json.h"

typedef enum {
  DIRECTED = 1,
  NODES,
  NODE,
  NODE_ID,
  NODE_ATTRIBUTE,
  LINKS,
  LINK,
  SOURCE,
  TARGET,
  LINK_KEY,
  LINK_ATTRIBUTE,
  NODE_LINK_ELEMENT_END, // a dialect numbers its own elements from here
} NodeLinkElement;

// clang-format off
#define NODE_LINK_RULES                                \
  {JSON_ROOT, "directed", DIRECTED, JSON_BOOLEAN},     \
  {JSON_ROOT, "nodes", NODES, JSON_ARRAY},             \
  {NODES, nullptr, NODE, JSON_OBJECT},                 \
  {NODE, "id", NODE_ID, JSON_NAME},                    \
  {NODE, nullptr, NODE_ATTRIBUTE, JSON_ANY},           \
  {JSON_ROOT, "links", LINKS, JSON_ARRAY},             \
  {JSON_ROOT, "edges", LINKS, JSON_ARRAY},             \
  {LINKS, nullptr, LINK, JSON_OBJECT},                 \
  {LINK, "source", SOURCE, JSON_NAME},                 \
  {LINK, "target", TARGET, JSON_NAME},                 \
  {LINK, "key", LINK_KEY, JSON_ANY},                   \
  {LINK, nullptr, LINK_ATTRIBUTE, JSON_ANY}
// clang-format on
