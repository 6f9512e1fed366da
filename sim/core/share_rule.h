// The rule that divides a node's cores or a radio among its users. Each gets exactly its share. If the shares exceed
// the capacity, all are scaled down in proportion. Users without a share divide the rest equally.
#pragma once

// The factor, at most 1, by which each share is multiplied. `requested` is their sum, in the unit of `capacity`.
static inline double get_share_scale(double capacity, double requested) {
  return requested > capacity ? capacity / requested : 1;
}

// The capacity that is left for the users without a share. A residue of rounding counts as 0.
static inline double get_unallocated_capacity(double capacity, double requested) {
  return capacity - requested > 1e-12 * capacity ? capacity - requested : 0;
}
