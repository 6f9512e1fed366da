// The intact wired paths between one vertex and all servers, from a single search.
#pragma once

#include "sim/model/network/state.h"

ServerPaths *server_paths_create(Network *network);
// Returns the paths by server, valid until the next call; NULL if a link has `packet_loss`, under which the rate of a
// path is not that of one of its links. The direction DOWN follows the same links as UP.
const WiredPath *server_paths_compute(ServerPaths *paths, int32_t vertex);
