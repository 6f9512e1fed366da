// libFuzzer's entry point. FUZZ_TARGET in the environment names the reader.
#include "tests/fuzz/targets.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  const char *target = getenv("FUZZ_TARGET");
  fuzz_target_run(target ? target : "scenario", bytes, size);
  return 0;
}
