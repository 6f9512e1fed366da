// For the code that runs at every event: these move the code of a rarely used feature out of its instruction stream.
#pragma once

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
