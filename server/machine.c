/* libuv reads cgroup v2 limits only from 1.45, and CPU quotas from 1.49, so they are read here. */
#include "server/machine.h"

#include "lib/base/size.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <uv.h>

enum { USUAL_MAX_CORES = 8 };

/* Gives the limit that one cgroup's folder sets, or SIZE_MAX. */
typedef size_t (*limit_reader)(const char *folder);

/* The `index`th number in a file. "max", -1 and an absent file all give SIZE_MAX. */
static size_t read_number(const char *folder, const char *name, int index) {
    char path[2 * PATH_MAX];
    char word[32] = "";
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return SIZE_MAX;
    while (fscanf(file, "%31s", word) == 1 && index > 0)
        index--;
    fclose(file);
    long long number = strtoll(word, NULL, 10);
    return number > 0 ? (size_t)number : SIZE_MAX;
}

static size_t read_memory(const char *folder) {
    return size_min(read_number(folder, "memory.max", 0), read_number(folder, "memory.limit_in_bytes", 0));
}

static size_t read_cores(const char *folder) {
    size_t quota = size_min(read_number(folder, "cpu.max", 0), read_number(folder, "cpu.cfs_quota_us", 0));
    size_t period = size_min(read_number(folder, "cpu.max", 1), read_number(folder, "cpu.cfs_period_us", 0));
    return quota == SIZE_MAX ? SIZE_MAX : (quota - 1) / period + 1;
}

/* Every ancestor's limit applies too. In a container, the mount's top may be the only folder of the path that exists.
 */
static size_t lowest_on_path(const char *root, const char *mount, const char *group, limit_reader read_limit) {
    char folder[PATH_MAX];
    size_t top = (size_t)snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s", root, mount);
    snprintf(folder + top, sizeof folder - top, "%s", group);
    size_t lowest = read_limit(folder);
    for (char *slash; (slash = strrchr(folder + top, '/'));) {
        *slash = '\0';
        lowest = size_min(lowest, read_limit(folder));
    }
    return lowest;
}

static bool lists(char *controllers, const char *controller) {
    for (const char *name; (name = strsep(&controllers, ","));)
        if (strcmp(name, controller) == 0)
            return true;
    return false;
}

/* A line of /proc/self/cgroup is "ID:CONTROLLERS:PATH", where version 2 names no controllers. */
static size_t cgroup_limit(const char *root, const char *controller, limit_reader read_limit) {
    char line[PATH_MAX];
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *file = fopen(line, "re");
    if (!file)
        return SIZE_MAX;
    size_t lowest = SIZE_MAX;
    while (fgets(line, sizeof line, file)) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        const char *group = strsep(&rest, "\n");
        if (group && !controllers[0])
            lowest = size_min(lowest, lowest_on_path(root, "", group, read_limit));
        else if (group && lists(controllers, controller))
            lowest = size_min(lowest, lowest_on_path(root, controller, group, read_limit));
    }
    fclose(file);
    return lowest;
}

size_t machine_cores(const char *root) {
    size_t quota = cgroup_limit(root, "cpu", read_cores);
    return size_min(uv_available_parallelism(), quota == SIZE_MAX ? USUAL_MAX_CORES : quota);
}

size_t machine_memory(const char *root) {
    return size_min(uv_get_total_memory(), cgroup_limit(root, "memory", read_memory));
}

size_t machine_raise_descriptor_limit(void) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    return setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0 ? limit.rlim_max
                                                                                           : limit.rlim_cur;
}
