"""The command line."""

import argparse
import sys
import time
from pathlib import Path

from . import console, machine, storage, suites, timing
from .race import Options
from .result import Result

PACKAGE = Path(__file__).parent


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description="Benchmark gblur.")
    add = parser.add_argument
    add("suite", nargs="*", help=f"{', '.join(suites.NAMES)} (default: all); or report")
    add("--only", default="", metavar="SUBSTRING", help="run the rows whose name contains this")
    add("--simd", help="force an instruction set on gblur, such as avx2")
    add("--quick", action="store_true", help="fewer repeats; only peers that can be fastest")
    add("--seed", type=int, default=0, help="draws the rows of the random suite")
    add("--save", metavar="NAME", help="merge the rows into NAME.json in the results folder")
    add("--results", type=Path, default=PACKAGE / "results", metavar="DIR", help="results folder")
    add("--docs", type=Path, default=PACKAGE.parent / "docs", metavar="DIR", help="report's folder")
    args = parser.parse_args()
    if args.suite != ["report"] and (unknown := set(args.suite) - set(suites.NAMES)):
        parser.error(f"no suite named {min(unknown)}; choose from {', '.join(suites.NAMES)}")
    if args.simd and args.simd not in machine.simd_levels():
        parser.error(f"--simd must be one of {', '.join(machine.simd_levels())} on this machine")
    return args


def run(args: argparse.Namespace) -> int:
    options = Options(args.quick, args.seed, args.simd)
    machine.force_simd(options.simd)
    setup = machine.describe(options.flags)
    console.show_setup(setup)
    results: dict[str, list[Result]] = {}
    for suite in args.suite or suites.NAMES:
        print(f"# {suite}", flush=True)
        start, rows = time.perf_counter(), results.setdefault(suite, [])
        for name, build in suites.load(suite).rows(options):
            if args.only in name:
                rows.append(timing.measure(name, build, options))
                console.show_row(rows[-1])
                if args.save:  # after every row, so that a run cut short keeps what it has
                    path = args.results / f"{args.save}.json"
                    storage.merge(path, suite, storage.Table(setup, rows), whole=not args.only)
        print(f"  ({time.perf_counter() - start:.0f} s)")
    console.show_summary(results)
    return any(row.failure for rows in results.values() for row in rows)


def main() -> int:
    args = parse()
    if args.suite != ["report"]:
        return run(args)
    from . import chart, report  # only a report needs matplotlib

    saved = {path.stem: storage.read(path) for path in sorted(args.results.glob("*.json"))}
    if not saved:
        sys.exit(f"no results in {args.results}: run with --save NAME first")
    for name, tables in saved.items():
        report.write(args.docs / "benchmarks" / f"{name}.md", name, tables)
    chart.draw(args.docs / "images" / "speed.png", saved)
    return 0


if __name__ == "__main__":
    sys.exit(main())
