"""Runs scenarios, prints their findings, and writes them into docs/operations.md."""

import argparse
import os
import sys
from pathlib import Path

from loadtest.harness.process import CLIENT_CORE
from loadtest.harness.report import machine, table, write_section
from loadtest.scenarios import connections, dealing, exposition, isolation, memory, overload, rolling, soak

PAGE = Path("docs/operations.md")
SCENARIOS = {
    "overload": overload,
    "isolation": isolation,
    "connections": connections,
    "memory": memory,
    "rolling": rolling,
    "dealing": dealing,
    "metrics": exposition,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(SCENARIOS)} and soak; default: all but soak")
    parser.add_argument("--soak-seconds", type=float, default=soak.FULL_SECONDS)
    parser.add_argument("--no-write", action="store_true", help=f"leave {PAGE} alone")
    options = parser.parse_args()
    if unknown := set(options.names) - {*SCENARIOS, "soak"}:
        parser.error(f"no such scenario: {', '.join(sorted(unknown))}")
    os.sched_setaffinity(0, [CLIENT_CORE])

    all_met = True
    for name in options.names or SCENARIOS:
        print(f"\n{SCENARIOS.get(name, soak).__doc__}\n", flush=True)
        findings = soak.run(options.soak_seconds) if name == "soak" else SCENARIOS[name].run()
        text = table(["", "Measured", "Target"], (finding.row() for finding in findings))
        print(text, flush=True)
        if not options.no_write:
            write_section(name, f"{text}\n\n{machine()}", PAGE)
        all_met = all_met and all(finding.met for finding in findings)
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
