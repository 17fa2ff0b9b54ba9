"""Compares a running tokserve with the reference libraries. See docs/conformance.md."""

import argparse
import gc
import multiprocessing
import os
import sys
import textwrap
import time
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path

from . import linear
from .job import Job, Settings
from .server import Refused, available_cpus
from .suites import SUITES

COLUMNS = ("models", "requests", "rows", "tokens", "rejections", "undefined", "differences", "seconds")


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.conformance", description=__doc__)
    for name in ("binary", "data", "venvs", "scratch"):
        parser.add_argument(f"--{name}", type=lambda path: Path(path).absolute(), required=True)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--suites", nargs="*", choices=SUITES, default=[])
    parser.add_argument("--models", nargs="*", default=[], help="only models whose name contains one of these")
    parser.add_argument("--sample", action="store_true", help="the size that CI runs")
    parser.add_argument("--linear", action="store_true", help="time worst-case text instead")
    parser.add_argument("--processes", type=int, default=min(len(os.sched_getaffinity(0)), 8))
    return parser.parse_args()


def run_job(settings, suite, name):
    job = Job(settings, suite, name)
    start = time.process_time()
    # The references' trainers and panics write straight to the descriptor.
    with (job.folder / "reference.log").open("w") as log:
        os.dup2(log.fileno(), sys.stderr.fileno())
    gc.disable()
    try:
        SUITES[suite].jobs(settings)[name](job)
    except Refused as refusal:
        job.tally.fail(f"serve --config {job.folder}/tokserve.json\nrefused at load: {refusal}")
    except Exception:
        job.tally.fail(traceback.format_exc(limit=-3))
    gc.collect()
    job.tally.counts["seconds"] = time.process_time() - start
    return job.tally


def run_jobs(settings, jobs, processes):
    totals = {suite: Counter() for suite, _ in jobs}
    gc.freeze()
    with ProcessPoolExecutor(processes, multiprocessing.get_context("fork")) as pool:
        futures = {pool.submit(run_job, settings, *job): job for job in jobs}
        for future in as_completed(futures):
            suite, name = futures[future]
            tally = future.result()
            totals[suite].update(tally.counts)
            for report in tally.reports:
                print(f"DIFFERENCE in {suite}, {name}\n{textwrap.indent(report, '  ')}", flush=True)
    return totals


def print_table(totals):
    print("| Suite | " + " | ".join(column.capitalize() for column in COLUMNS) + " |")
    print("|---|" + "--:|" * len(COLUMNS))
    for suite, counts in (totals | {"all": sum(totals.values(), Counter())}).items():
        print(f"| {suite} | " + " | ".join(f"{counts[column]:,.0f}" for column in COLUMNS) + " |")


def main():
    arguments = parse_arguments()
    if not arguments.data.is_dir():
        raise SystemExit(f"{arguments.data} is not a folder: set DATA to the corpora (see docs/conformance.md)")
    paths = arguments.binary, arguments.data, arguments.venvs, arguments.scratch
    settings = Settings(*paths, arguments.seed, arguments.sample, available_cpus(arguments.binary))

    def is_wanted(name):
        return any(word in name for word in arguments.models or [""])

    if arguments.linear:
        return linear.run(settings, is_wanted)
    suites = arguments.suites or [suite for suite in SUITES if not (arguments.sample and suite == "sentences")]
    jobs = [(suite, name) for suite in suites for name in SUITES[suite].jobs(settings) if is_wanted(name)]
    if not jobs:
        raise SystemExit("no model of these suites has such a name")
    print(f"{len(jobs)} jobs, seed {settings.seed}, TOKSERVE_CPU {', '.join(settings.cpus)}", flush=True)
    totals = run_jobs(settings, jobs, arguments.processes)
    print_table(totals)
    return not any(counts["differences"] for counts in totals.values())


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
