#include "server/machine.h"
#include "tests/support/command.h"

#include <uv.h>

TestSuite(machine, .fini = scratch_remove);

Test(machine, version_2_takes_the_lowest_limit_on_the_path) {
    scratch_write("proc/self/cgroup", "0::/pod/container\n");
    scratch_write("sys/fs/cgroup/pod/container/memory.max", "max\n");
    scratch_write("sys/fs/cgroup/pod/memory.max", "134217728\n");
    scratch_write("sys/fs/cgroup/memory.max", "268435456\n");
    scratch_write("sys/fs/cgroup/pod/container/cpu.max", "50000 100000\n");
    scratch_write("sys/fs/cgroup/pod/cpu.max", "max 100000\n");
    cr_assert_eq(machine_memory(scratch_path("")), 134217728);
    cr_assert_eq(machine_cores(scratch_path("")), 1);
    scratch_write("sys/fs/cgroup/pod/container/cpu.max", "110000 100000\n");
    cr_assert_eq(machine_cores(scratch_path("")), uv_available_parallelism() > 1 ? 2 : 1);
}

Test(machine, version_1_in_a_container_has_only_the_top_folder) {
    scratch_write("proc/self/cgroup", "5:cpuset:/\n4:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n0::/\n");
    scratch_write("sys/fs/cgroup/memory/memory.limit_in_bytes", "67108864\n");
    scratch_write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "20000\n");
    scratch_write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "20000\n");
    cr_assert_eq(machine_memory(scratch_path("")), 67108864);
    cr_assert_eq(machine_cores(scratch_path("")), 1);
}

Test(machine, without_limits_the_machine_decides) {
    scratch_write("proc/self/cgroup", "4:memory:/\n3:cpu:/\n");
    scratch_write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    scratch_write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    scratch_write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    cr_assert_eq(machine_memory(scratch_path("")), uv_get_total_memory());
    cr_assert_eq(machine_cores(scratch_path("")), uv_available_parallelism() < 8 ? uv_available_parallelism() : 8);
}
