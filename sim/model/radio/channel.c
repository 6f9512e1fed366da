#include "sim/model/radio/channel.h"

#include "sim/core/min_max.h"

#include <gsl/gsl_cdf.h>

constexpr double MAX_FADING_GAIN = 30; // linear; exceeded once in 10^13 draws
constexpr double MIN_RATE_BPS = 1e-3;  // keeps airtime finite at any distance

// The power of a complex Gaussian amplitude plus, under Rician fading, a constant one. Its mean is 1.
double channel_draw_fading_gain(const Channel *channel, uint64_t hash) {
  double power = -log(hash_to_open_unit_interval(hash));
  if (channel->fading == FADING_RICIAN) {
    double phase = 2 * M_PI * hash_to_open_unit_interval(hash_mix(hash, 0));
    double real = sqrt(channel->rician_k) + sqrt(power) * cos(phase), imaginary = sqrt(power) * sin(phase);
    power = (real * real + imaginary * imaginary) / (channel->rician_k + 1);
  }
  return log(min_double(power, MAX_FADING_GAIN));
}

double channel_compute_shadowing(const Channel *channel, double quantile) {
  double deviations = gsl_cdf_ugaussian_Pinv(quantile);
  deviations = min_double(max_double(deviations, -MAX_SHADOWING_DEVIATIONS), MAX_SHADOWING_DEVIATIONS);
  return NEPERS_PER_DB * channel->shadowing_db * deviations;
}

double channel_compute_linear_gain(const Channel *channel, double gain) {
  return exp(gain - NEPERS_PER_DB * channel->reference_loss_db);
}

double channel_compute_rate_bps(const LinkSpec *radio, Direction direction, double sinr) {
  double capacity_bps = radio->channel.bandwidth_hz * log1p(sinr) / M_LN2;
  return min_double(max_double(capacity_bps, MIN_RATE_BPS), radio->rate_bps[direction]);
}

double channel_compute_peak_rate_bps(const LinkSpec *radio, Direction direction, double power_w) {
  const Channel *channel = &radio->channel;
  if (channel->bandwidth_hz == 0) return radio->rate_bps[direction];
  double max_fading = channel->fading == FADING_NONE ? 0 : log(MAX_FADING_GAIN);
  double max_gain = NEPERS_PER_DB * MAX_SHADOWING_DEVIATIONS * channel->shadowing_db + max_fading;
  return channel_compute_rate_bps(radio, direction,
                                  power_w * channel_compute_linear_gain(channel, max_gain) / channel->noise_w);
}
