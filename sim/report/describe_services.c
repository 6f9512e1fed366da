#include "sim/report/describe_services.h"

#include "sim/scenario/units.h"

#include <math.h>

static void describe_group(FILE *out, const ServiceGroup *group) {
  fprintf(out, "  %s", group->name);
  if (group->count > 1) fprintf(out, " (%d services)", group->count);
  fprintf(out, ": memory %s, image %s, start-up %s", quantity_format(group->memory_bits, DIMENSION_SIZE).text,
          quantity_format(group->image_bits, DIMENSION_SIZE).text,
          quantity_format(group->startup_s, DIMENSION_TIME).text);
  if (isfinite(group->keep_alive_s))
    fprintf(out, ", keep-alive %s", quantity_format(group->keep_alive_s, DIMENSION_TIME).text);
  if (group->preload_count) fputs(", preloaded", out);
  if (group->batching == BATCHING_CONTINUOUS) fputs(", a language model", out);
  if (group->batching != BATCHING_NONE && group->max_batch_size < INT32_MAX)
    fprintf(out, ", batches of up to %d", group->max_batch_size);
  fputc('\n', out);
}

void describe_services(FILE *out, const ServiceCatalog *catalog, int max_line_count) {
  fputs("\nServices (the load below assumes full batches, and omits images)\n", out);
  for (int32_t i = 0; i < catalog->group_count && i < max_line_count; i++) describe_group(out, &catalog->groups[i]);
  if (catalog->group_count > max_line_count) fputs("  ...\n", out);
}

static double get_mean_tokens(const Distribution *distribution, int32_t traced_count) {
  return traced_count >= 0 ? traced_count : distribution_get_mean(distribution);
}

ServiceWork estimate_service_work(const ServiceCatalog *catalog, const ServiceDemand *demand, const TraceRow *row) {
  if (!demand) return (ServiceWork){};
  const int32_t *services_by_id = demand->services_by_id;
  const ServiceGroup *group =
      get_service_group(catalog, services_by_id ? services_by_id[row ? row->service_id : 0] : demand->first_service);
  if (group->batching == BATCHING_NONE) return (ServiceWork){};
  ServiceWork work = {.fixed_cycles = group->fixed_cycles / group->max_batch_size};
  if (group->batching == BATCHING_DYNAMIC) return work;
  work.prompt_tokens = get_mean_tokens(&demand->prompt_tokens, row ? row->prompt_tokens : -1);
  work.output_tokens = fmax(1, get_mean_tokens(&demand->output_tokens, row ? row->output_tokens : -1));
  work.token_cycles = group->prefill_cycles * work.prompt_tokens + group->decode_cycles * (work.output_tokens - 1);
  work.fixed_cycles *= work.output_tokens;
  return work;
}
