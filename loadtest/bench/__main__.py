"""Runs one part of the benchmark and prints its tables. A whole, default run also writes them into the docs."""

import argparse
import importlib
import os
import time
from pathlib import Path

from loadtest.bench import chart
from loadtest.bench.settings import Report, Settings, progress
from loadtest.harness.process import CLIENT_CORE
from loadtest.harness.report import PERFORMANCE, machine, write_section


def publish(part: str, report: Report) -> None:
    blocks = [*report.tables, machine()]
    if report.charts:
        image = PERFORMANCE.with_name(f"performance-{part}.svg")
        image.write_text(chart.draw(report.charts))
        blocks.insert(0, f"![The ratios of the tables below]({image.name})")
    write_section(part, "\n\n".join(blocks))


def main() -> None:
    parser = argparse.ArgumentParser(prog="loadtest.bench", description=__doc__)
    parser.add_argument("part", choices=["library", "service", "scaling", "survey"])
    parser.add_argument("--data", type=Path, required=True, help="the corpus folder")
    parser.add_argument("--rows", default="", metavar="REGEX", help="only the rows whose names match")
    parser.add_argument("--repeats", type=int, default=3, help="fresh processes behind each median (default 3)")
    parser.add_argument("--alone", action="store_true", help="leave out the peers")
    parser.add_argument("--cpu-time", action="store_true", help="rate services by their CPU time, on a busy machine")
    arguments = parser.parse_args()
    settings = Settings(arguments.data, arguments.rows, arguments.repeats, arguments.alone, arguments.cpu_time)

    os.sched_setaffinity(0, {CLIENT_CORE})
    started = time.perf_counter()
    report = importlib.import_module(f"loadtest.bench.{arguments.part}").run(settings)
    print("\n\n".join(["", *report.tables, ""]))
    if not (settings.rows or settings.alone or settings.cpu_time):
        publish(arguments.part, report)
    progress(f"{arguments.part} took {time.perf_counter() - started:.0f} s")


if __name__ == "__main__":
    main()
