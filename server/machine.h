/* What this process may use of its machine. `root` goes before /proc and /sys: it is "" but in tests. */
#pragma once

#include <stddef.h>

enum { MAX_WORKERS = 256 };

/* The cgroup's CPU quota, rounded up, or else the cores that the process may run on, up to 8. */
size_t machine_cores(const char *root);

/* The cgroup's limit, or else the machine's memory. */
size_t machine_memory(const char *root);

/* Takes as many open files as the system allows, and returns their number. */
size_t machine_raise_descriptor_limit(void);
