"""Runs the fuzz targets, replays their seeds, or measures how much of each parser they reach."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import seeds

WORK = Path("build/fuzz/work")
FORMAT = "lib/tokenizer/format/"

# Each target's parser. Coverage counts these files, and their string literals are its dictionary.
PARSERS = {
    "reader": ["proto/reader.c"],
    "requests": [f"proto/{name}.c" for name in ("json_request", "input", "batch", "decode", "lines", "inflate")]
    + ["lib/pipeline/parameters.c"],
    "tensors": ["proto/oip*.c"],
    "steps": ["lib/pipeline/step*.c", "lib/pipeline/ops/arguments.c"],
    "vocabulary": [f"lib/vocab/{name}.c" for name in ("vocabulary", "entries", "decimal")],
    "tokenizer_json": [FORMAT + "tokenizer_json.c", FORMAT + "json_*.c"],
    "vocab_files": [FORMAT + name for name in ("vocab_*.c", "merges.c", "side_files.c", "special_tokens.c")],
    "sentencepiece": [FORMAT + "*sentencepiece*.c", "lib/tokenizer/normalizer/charsmap.c"],
    "tiktoken": [FORMAT + "tiktoken.c", "lib/base/base64.c"],
    "regex": ["lib/tokenizer/regex/*.c", "lib/tokenizer/pattern.c"],
    "vectors": ["lib/unicode/cpu_*.c", "lib/tokenizer/pretokenizer/known_patterns.c"],
}


def parser_files(target):
    return sorted(path for pattern in PARSERS[target] for path in Path().glob(pattern))


def write_seeds(target, folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for index, seed in enumerate(getattr(seeds, target)()):
        (folder / f"{target}-{index}").write_bytes(seed)


def write_dictionary(target, path):
    files = parser_files(target) + (list(Path("lib/pipeline/ops").glob("*.c")) if target == "steps" else [])
    words = {word for file in files for word in re.findall(r'"([\w#:<|>\[\]-]{2,40})"', file.read_text(), re.ASCII)}
    path.write_text("".join(f'"{word}"\n' for word in sorted(words | {"null"})))


def run(target, options):
    folder = WORK / target
    write_seeds(target, folder / "seeds")
    write_dictionary(target, folder / "dictionary")
    (folder / "corpus").mkdir(exist_ok=True)
    flags = f"-max_total_time={options.seconds} -timeout=25 -max_len=16384 -print_final_stats=1 -verbosity=0"
    # Leaks are still found: by the memory account after each input, and by LeakSanitizer at the end.
    flags += f" -detect_leaks=0 -dict={folder}/dictionary -artifact_prefix={folder}/"
    with (folder / "log").open("w") as log:
        command = [*options.command.split(), *flags.split(), folder / "corpus", folder / "seeds"]
        environment = os.environ | {"FUZZ_TARGET": target, "ASAN_OPTIONS": "quarantine_size_mb=32"}
        _, status, usage = os.wait4(subprocess.Popen(command, env=environment, stderr=log).pid, 0)
    runs = re.search(r"number_of_executed_units: (\d+)", (folder / "log").read_text(errors="replace"))
    verdict = f"FINDING, see {folder}/log" if status else f"no finding in {options.seconds} s"
    return (
        not status,
        f"{int(runs[1]) if runs else 0:,} runs, {usage.ru_utime + usage.ru_stime:.0f} s of CPU, {verdict}",
    )


def replay(target, options, more=(), **environment):
    with tempfile.TemporaryDirectory() as scratch:
        write_seeds(target, Path(scratch))
        inputs = [*sorted(Path(scratch).iterdir()), *more]
        environment |= {**os.environ, "FUZZ_TARGET": target}
        result = subprocess.run([*options.command.split(), *inputs], env=environment, stdout=subprocess.PIPE, text=True)
    if result.returncode:
        return False, f"FINDING in {Path(result.stdout.rstrip().rpartition(os.linesep)[2]).name}"
    return True, f"{len(inputs)} inputs"


def coverage(target, options):
    raw, merged = (Path(options.command).with_name(f"{target}.{suffix}") for suffix in ("profraw", "profdata"))
    ok, words = replay(target, options, (WORK / target).glob("corpus/*"), LLVM_PROFILE_FILE=str(raw))
    if not ok:
        return ok, words
    subprocess.run(["llvm-profdata", "merge", raw, "-o", merged], check=True)
    export = ["llvm-cov", "export", "-summary-only", options.command, f"-instr-profile={merged}", *parser_files(target)]
    lines = json.loads(subprocess.check_output(export))["data"][0]["totals"]["lines"]
    return lines["percent"] >= 80, f"{words} reach {lines['percent']:.0f}% of {lines['count']} lines"


def main():
    actions = {action.__name__: action for action in (run, replay, coverage)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=actions)
    parser.add_argument("command", help="the binary, after its emulator if it needs one")
    parser.add_argument("--targets", nargs="*", choices=PARSERS)
    parser.add_argument("--seconds", type=int, default=300)
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()

    def act(target):
        ok, words = actions[options.action](target, options)
        print(f"{target:15} {words}", flush=True)
        return ok

    with ThreadPoolExecutor(options.jobs) as pool:
        return not all(list(pool.map(act, options.targets or PARSERS)))


if __name__ == "__main__":
    sys.exit(main())
