// Random streams and distributions. Variates come from GSL, on a xoshiro256++ generator.
#pragma once

#include <gsl/gsl_rng.h>
#include <stdint.h>

typedef enum { PHASE_EVALUATION, PHASE_TRAINING, PHASE_VALIDATION } Phase;

// Identifies the random streams of one episode. Workload, fault and mobility samples depend only on `seed`,
// `replication`, `phase` and `episode`.
typedef struct {
  uint64_t seed;
  int32_t replication;
  Phase phase;
  int64_t episode;
} EpisodeSeed;

typedef enum {
  STREAM_ARRIVALS,
  STREAM_JOBS,
  STREAM_POLICY,
  STREAM_LEARNER,
  STREAM_FAULTS,
  STREAM_POSITIONS,
  STREAM_MOVEMENT,
  STREAM_SHADOWING,
  STREAM_FADING,
  STREAM_PACKETS,
  STREAM_WORK_ERRORS,
  STREAM_HARVEST,
  STREAM_SPEEDS,
} Stream;

// Pass `&random->gsl` to GSL. It points into the struct, so seed a Random where it will stay.
typedef struct {
  gsl_rng gsl;
  uint64_t state[4];
} Random;

uint64_t hash_mix(uint64_t hash, uint64_t value);
uint64_t derive_stream_seed(EpisodeSeed episode_seed, Stream stream, uint64_t index);
void random_seed(Random *random, uint64_t seed);
// Uniform in [0, 1).
double random_draw_fraction(Random *random);
double random_draw_exponential(Random *random, double mean);

typedef enum {
  DISTRIBUTION_CONSTANT,      // a
  DISTRIBUTION_UNIFORM,       // from a to b
  DISTRIBUTION_UNIFORM_COUNT, // integers from a to b, inclusive
  DISTRIBUTION_EXPONENTIAL,   // mean a
  DISTRIBUTION_NORMAL,        // mean a >= 0, standard deviation b; negative values are drawn again
  DISTRIBUTION_LOGNORMAL,     // mean a and standard deviation b, both of the value itself
  DISTRIBUTION_GAMMA,         // mean a, shape b
  DISTRIBUTION_WEIBULL,       // scale a, shape b
  DISTRIBUTION_PARETO,        // minimum a, shape b
  DISTRIBUTION_CHOICE,        // one of `count` values, equally likely
} DistributionKind;

// All zeros is the constant 0.
typedef struct {
  DistributionKind kind;
  int32_t count;
  double a;
  union {
    double b;
    const double *values;
  };
} Distribution;

double distribution_sample(const Distribution *distribution, Random *random);
double distribution_get_mean(const Distribution *distribution);

// A constant consumes no random number.
static inline double distribution_draw(const Distribution *distribution, Random *random) {
  if (distribution->kind == DISTRIBUTION_CONSTANT) return distribution->a;
  if (distribution->kind == DISTRIBUTION_EXPONENTIAL) return random_draw_exponential(random, distribution->a);
  return distribution_sample(distribution, random);
}
