#include "sim/model/engine/on_off.h"

#include <gsl/gsl_randist.h>
#include <math.h>

// Rejection sampling, for a distribution whose values are at most `max_value`, or negligibly often above it.
static double draw_length_biased_by_rejection(const Distribution *distribution, double max_value, Random *random) {
  for (;;) {
    double value = distribution_draw(distribution, random);
    if (gsl_rng_uniform(&random->gsl) * max_value <= value) return value;
  }
}

// Draws from the density x f(x) / mean: the length of the interval that contains a random instant.
static double draw_length_biased(const Distribution *distribution, Random *random) {
  constexpr double MAX_NORMAL_DEVIATIONS = 8;
  const gsl_rng *gsl = &random->gsl;
  double a = distribution->a, b = distribution->b, max_value = 0;
  switch (distribution->kind) {
  case DISTRIBUTION_CONSTANT: return a;
  case DISTRIBUTION_EXPONENTIAL: return gsl_ran_gamma(gsl, 2, a);
  case DISTRIBUTION_GAMMA: return gsl_ran_gamma(gsl, b + 1, a / b);
  case DISTRIBUTION_LOGNORMAL: return distribution_draw(distribution, random) * (1 + b * b / (a * a));
  case DISTRIBUTION_WEIBULL: return a * pow(gsl_ran_gamma(gsl, 1 + 1 / b, 1), 1 / b);
  case DISTRIBUTION_PARETO: return gsl_ran_pareto(gsl, b - 1, a);
  case DISTRIBUTION_NORMAL: max_value = a + MAX_NORMAL_DEVIATIONS * b; break;
  case DISTRIBUTION_CHOICE:
    for (int32_t i = 0; i < distribution->count; i++) max_value = fmax(max_value, distribution->values[i]);
    break;
  default: max_value = b;
  }
  return draw_length_biased_by_rejection(distribution, max_value, random);
}

double draw_residual_time_s(const Distribution *interval_s, Random *random) {
  double length_s = draw_length_biased(interval_s, random);
  return length_s * gsl_rng_uniform_pos(&random->gsl);
}

OnOffState on_off_create(const Arrivals *arrivals, uint64_t seed, double start_s) {
  Random random;
  random_seed(&random, hash_mix(seed, 0));
  double on_s = distribution_get_mean(&arrivals->on_time_s), off_s = distribution_get_mean(&arrivals->off_time_s);
  bool is_on = gsl_rng_uniform(&random.gsl) * (on_s + off_s) < on_s;
  double residual_s = draw_residual_time_s(is_on ? &arrivals->on_time_s : &arrivals->off_time_s, &random);
  return (OnOffState){.seed = seed, .end_s = start_s + residual_s, .is_on = is_on};
}

double on_off_find_active_s(OnOffState *state, const Arrivals *arrivals, double time_s) {
  while (time_s >= state->end_s || !state->is_on) {
    if (!state->is_on) time_s = fmax(time_s, state->end_s);
    if (isinf(time_s)) break;
    Random random;
    random_seed(&random, hash_mix(state->seed, ++state->period_count));
    state->is_on = !state->is_on;
    double length_s = distribution_draw(state->is_on ? &arrivals->on_time_s : &arrivals->off_time_s, &random);
    // An on period that is too short to represent still advances the time.
    state->end_s = fmax(state->end_s + length_s, state->is_on ? nextafter(state->end_s, INFINITY) : 0);
  }
  return time_s;
}
