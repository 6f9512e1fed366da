#include "sim/core/kinetic_tree.h"

#include "sim/core/min_max.h"

#include <float.h>
#include <math.h>

// The line that is lowest in its subtree.
typedef struct KineticNode {
  double intercept, fall_per_s;
  double expiry_s; // after it, this node or one below it may have another line; minus infinity once a leaf has changed
} KineticNode;

KineticTree kinetic_tree_create(Arena *arena, int32_t count) {
  KineticTree tree = {.leaf_count = 1};
  while (tree.leaf_count < count) tree.leaf_count *= 2;
  tree.nodes = NEW(arena, KineticNode, 2 * (size_t)tree.leaf_count);
  for (int32_t i = 1; i < 2 * tree.leaf_count; i++) tree.nodes[i] = (KineticNode){INFINITY, 0, INFINITY};
  return tree;
}

void kinetic_tree_set(KineticTree *tree, int32_t index, double value, double fall_per_s, double time_s) {
  int32_t position = tree->leaf_count + index;
  tree->nodes[position] = (KineticNode){value + fall_per_s * time_s, value < INFINITY ? fall_per_s : 0, INFINITY};
  for (position /= 2; position && tree->nodes[position].expiry_s > -INFINITY; position /= 2)
    tree->nodes[position].expiry_s = -INFINITY;
}

static inline double get_value(const KineticTree *tree, int32_t position) {
  return tree->nodes[position].intercept - tree->nodes[position].fall_per_s * tree->now_s;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is that of the tree
static void update_node(KineticTree *tree, int32_t position) {
  KineticNode *left = &tree->nodes[2 * (size_t)position], *right = left + 1;
  if (left->expiry_s < tree->now_s) update_node(tree, 2 * position);
  if (right->expiry_s < tree->now_s) update_node(tree, 2 * position + 1);
  int is_right_lower = get_value(tree, 2 * position + 1) < get_value(tree, 2 * position);
  const KineticNode *lower = left + is_right_lower, *higher = right - is_right_lower;
  double expiry_s = min_double(left->expiry_s, right->expiry_s),
         approach_per_s = higher->fall_per_s - lower->fall_per_s;
  if (approach_per_s > 0)
    expiry_s = min_double(expiry_s, max_double(tree->now_s, (higher->intercept - lower->intercept) / approach_per_s));
  tree->nodes[position] = (KineticNode){lower->intercept, lower->fall_per_s, expiry_s};
}

void kinetic_tree_advance(KineticTree *tree, double now_s) {
  tree->now_s = now_s;
  if (tree->nodes[1].expiry_s < now_s) update_node(tree, 1);
}

double kinetic_tree_get_min(const KineticTree *tree, int32_t first, int32_t end) {
  double min_value = INFINITY;
  for (first += tree->leaf_count, end += tree->leaf_count; first < end; first /= 2, end /= 2) {
    if (first & 1) min_value = min_double(min_value, get_value(tree, first++));
    if (end & 1) min_value = min_double(min_value, get_value(tree, --end));
  }
  return min_value;
}

int32_t kinetic_tree_find_next(const KineticTree *tree, int32_t first, int32_t end, double max_value) {
  if (first >= end) return end;
  max_value = min_double(max_value, DBL_MAX);
  // Visits the largest subtrees that start at `first` or later, in order.
  for (uint32_t position = tree->leaf_count + first;;) {
    position >>= __builtin_ctz(position);
    if (get_value(tree, (int32_t)position) <= max_value) {
      while (position < (uint32_t)tree->leaf_count)
        position = 2 * position + (get_value(tree, (int32_t)(2 * position)) > max_value);
      int32_t index = (int32_t)position - tree->leaf_count;
      return index < end ? index : end;
    }
    position++;
    if (!(position & (position - 1))) break;
  }
  return end;
}
