#include "sim/core/random.h"

#include "sim/core/branch_hints.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

static uint64_t rotate_left(uint64_t bits, int shift) {
  return bits << shift | bits >> (64 - shift);
}

static uint64_t generate_bits(uint64_t *state) {
  uint64_t bits = rotate_left(state[0] + state[3], 23) + state[0];
  uint64_t shifted = state[1] << 17;
  state[2] ^= state[0];
  state[3] ^= state[1];
  state[1] ^= state[2];
  state[0] ^= state[3];
  state[2] ^= shifted;
  state[3] = rotate_left(state[3], 45);
  return bits;
}

static unsigned long generate_integer(void *state) {
  return generate_bits(state) >> 32;
}

static double generate_fraction(void *state) {
  return (double)(generate_bits(state) >> 11) * 0x1p-53;
}

static const gsl_rng_type XOSHIRO = {
    .name = "xoshiro256++", .max = UINT32_MAX, .size = 32, .get = generate_integer, .get_double = generate_fraction};

// SplitMix64's finaliser.
static uint64_t mix_bits(uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
  return bits ^ bits >> 31;
}

uint64_t hash_mix(uint64_t hash, uint64_t value) {
  return mix_bits(hash + 0x9e3779b97f4a7c15U * (value + 1));
}

uint64_t derive_stream_seed(EpisodeSeed episode_seed, Stream stream, uint64_t index) {
  uint64_t hash = hash_mix(hash_mix(hash_mix(0, episode_seed.seed), episode_seed.replication), episode_seed.phase);
  return hash_mix(hash_mix(hash_mix(hash, episode_seed.episode), stream), index);
}

void random_seed(Random *random, uint64_t seed) {
  random->gsl = (gsl_rng){.type = &XOSHIRO, .state = random->state};
  for (int word = 0; word < 4; word++) random->state[word] = hash_mix(seed, word);
}

double random_draw_fraction(Random *random) {
  return generate_fraction(random->state);
}

// By inversion. It is drawn several times for each job, and GSL's indirect calls would cost as much as the logarithm.
[[gnu::noinline]] double random_draw_exponential(Random *random, double mean) {
  int64_t mantissa;
  do mantissa = (int64_t)(generate_bits(random->state) >> 11);
  while (UNLIKELY(!mantissa));
  return mean * -log((double)mantissa * 0x1p-53);
}

static double sample_lognormal(const gsl_rng *gsl, double mean, double deviation) {
  double variance = log1p(deviation * deviation / (mean * mean));
  return gsl_ran_lognormal(gsl, log(mean) - variance / 2, sqrt(variance));
}

double distribution_sample(const Distribution *distribution, Random *random) {
  const gsl_rng *gsl = &random->gsl;
  double a = distribution->a, b = distribution->b, value = a;
  switch (distribution->kind) {
  case DISTRIBUTION_CONSTANT: break;
  case DISTRIBUTION_UNIFORM: {
    double fraction = random_draw_fraction(random);
    return a * (1 - fraction) + b * fraction;
  }
  case DISTRIBUTION_UNIFORM_COUNT: return a + floor(gsl_rng_uniform(gsl) * (b - a + 1));
  case DISTRIBUTION_EXPONENTIAL: return random_draw_exponential(random, a);
  case DISTRIBUTION_LOGNORMAL: return sample_lognormal(gsl, a, b);
  case DISTRIBUTION_GAMMA: return gsl_ran_gamma(gsl, b, a / b);
  case DISTRIBUTION_WEIBULL: return gsl_ran_weibull(gsl, a, b);
  case DISTRIBUTION_PARETO: return gsl_ran_pareto(gsl, b, a);
  case DISTRIBUTION_CHOICE: return distribution->values[gsl_rng_uniform_int(gsl, distribution->count)];
  case DISTRIBUTION_NORMAL:
    do value = a + gsl_ran_gaussian_ziggurat(gsl, b);
    while (value < 0);
  }
  return value;
}

double distribution_get_mean(const Distribution *distribution) {
  double a = distribution->a, b = distribution->b;
  switch (distribution->kind) {
  case DISTRIBUTION_UNIFORM:
  case DISTRIBUTION_UNIFORM_COUNT: return (a + b) / 2;
  case DISTRIBUTION_NORMAL: return b > 0 ? a + b * gsl_ran_ugaussian_pdf(a / b) / gsl_cdf_ugaussian_P(a / b) : a;
  case DISTRIBUTION_WEIBULL: return a * tgamma(1 + 1 / b);
  case DISTRIBUTION_PARETO: return b > 1 ? a * b / (b - 1) : INFINITY;
  case DISTRIBUTION_CHOICE: return gsl_stats_mean(distribution->values, 1, distribution->count);
  default: return a;
  }
}
