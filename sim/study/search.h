// Finds the point of a grid that has the lowest value and passes a noisy test, with few measurements. It is a
// deterministic function of what its oracle returns. docs/planning.md describes the method.
#pragma once

#include "sim/store/slo_sample.h"

constexpr int MAX_SEARCH_AXES = 32;

typedef struct {
  int32_t count;   // at least 2
  bool is_ordered; // neighbouring indices have similar results
} SearchAxis;

typedef struct {
  Verdict verdict;
  bool is_overloaded;
  // The logarithm of the worst ratio of an estimate to its limit, so above 0 if one violates it, and its interval. The
  // ends are NaN without one.
  double excess, excess_low, excess_high;
  double value; // in the first replication, whose jobs all points share; NaN if that has no result
} Observation;

// A point is the number that has its indices as digits, with the last axis least significant.
typedef struct {
  int64_t point;
  int32_t replication_count; // in all, including those of earlier measurements of the same kind
  bool is_confirmation;      // on replications that no other measurement uses
  Observation result;
} Measurement;

typedef struct {
  double fraction;   // a rough estimate of the work that is done
  double best_value; // infinite until a point passes
} SearchProgress;

typedef struct {
  SearchAxis axes[MAX_SEARCH_AXES];
  int axis_count;
  int32_t replication_count; // that the user considers enough for a verdict
  int32_t max_run_count;     // after which only the best point is measured
  void *context;
  // Returns the part of a point's value that is known without a run, which faults may reduce.
  double (*get_bound)(void *context, int64_t point);
  // Fills each `result`. The measurements are independent of each other.
  void (*measure)(void *context, Measurement *measurements, int32_t count, SearchProgress progress);
} SearchProblem;

// What the search has assumed about one axis.
typedef struct {
  int direction;   // 1: a higher index does not make the test fail; -1: a lower one does not; 0: neither is assumed
  bool is_refuted; // such an assumption was contradicted, and dropped
  bool is_sampled; // only some indices were tried, and more of them near the best points
} AxisAssumption;

typedef struct {
  bool is_found;
  int64_t point;             // without `is_found`, the nearest to passing
  int32_t replication_count; // of its last measurement
  bool is_confirmation;      // likewise
  int32_t run_count, measured_point_count;
  int32_t undecided_count; // points that may be better, and whose verdict remained inconclusive
  bool is_bound_exact;     // every measured value was its bound
  double tolerance;        // the relative saving that a point off the lines through the best one had to promise
  bool has_reached_run_limit;
  AxisAssumption assumptions[MAX_SEARCH_AXES];
} SearchResult;

// Raises an input error if the axes are too many to sample. The callbacks may raise errors.
SearchResult search_run(Arena *parent, const SearchProblem *problem);
