#include "server/machine.h"
#include "tests/support/server.h"

#include <criterion/criterion.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <uv.h>

static char root[] = "/tmp/tokserve-machine-XXXXXX";

static void make_root(void) {
    cr_assert(mkdtemp(root));
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static void remove_root(void) {
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void put(const char *name, const char *content) {
    for (const char *slash = name; (slash = strchr(slash, '/')); slash++)
        mkdir(formatted("%s/%.*s", root, (int)(slash - name), name), 0700);
    FILE *file = fopen(formatted("%s/%s", root, name), "w");
    cr_assert(file && fputs(content, file) >= 0 && fclose(file) == 0);
}

TestSuite(machine, .init = make_root, .fini = remove_root);

Test(machine, version_2_takes_the_lowest_limit_on_the_path) {
    put("proc/self/cgroup", "0::/pod/container\n");
    put("sys/fs/cgroup/pod/container/memory.max", "max\n");
    put("sys/fs/cgroup/pod/memory.max", "134217728\n");
    put("sys/fs/cgroup/memory.max", "268435456\n");
    put("sys/fs/cgroup/pod/container/cpu.max", "50000 100000\n");
    put("sys/fs/cgroup/pod/cpu.max", "max 100000\n");
    cr_assert_eq(machine_memory(root), 134217728);
    cr_assert_eq(machine_cores(root), 1);
    put("sys/fs/cgroup/pod/container/cpu.max", "110000 100000\n");
    cr_assert_eq(machine_cores(root), uv_available_parallelism() > 1 ? 2 : 1);
}

Test(machine, version_1_in_a_container_has_only_the_top_folder) {
    put("proc/self/cgroup", "5:cpuset:/\n4:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n0::/\n");
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "67108864\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "20000\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "20000\n");
    cr_assert_eq(machine_memory(root), 67108864);
    cr_assert_eq(machine_cores(root), 1);
}

Test(machine, without_limits_the_machine_decides) {
    put("proc/self/cgroup", "4:memory:/\n3:cpu:/\n");
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    cr_assert_eq(machine_memory(root), uv_get_total_memory());
    cr_assert_eq(machine_cores(root), uv_available_parallelism() < 8 ? uv_available_parallelism() : 8);
}
