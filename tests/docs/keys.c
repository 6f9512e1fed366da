// Prints docs/keys.md.
#include "sim/policy/policy.h"
#include "sim/report/describe.h"

int main() {
  describe_keys(stdout, policy_catalog);
  return fflush(stdout) != 0;
}
