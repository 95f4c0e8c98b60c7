"""Run the benchmarks: `python -m benchmarks [--data FOLDER] [SUITE | SUITE.TABLE ...]`."""

import argparse
import importlib
import pkgutil
import warnings
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks import suites
from benchmarks.data import Data

ROOT = Path(__file__).parent.parent


def selected_tables(wanted):
    for suite in (module.name for module in pkgutil.iter_modules(suites.__path__)):
        if not wanted or suite in {name.split(".")[0] for name in wanted}:
            for table in importlib.import_module(f"benchmarks.suites.{suite}").TABLES:
                name = f"{suite}.{table.__name__}"
                if not wanted or suite in wanted or name in wanted:
                    yield name, table


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="suites or single tables; by default, all")
    parser.add_argument("--data", type=Path, help="a folder of real data sets")
    parser.add_argument("--out", type=Path, help="where the tables go")
    args = parser.parse_args()
    if args.data and not args.data.is_dir():
        parser.error(f"{args.data} is not a folder")
    tables = list(selected_tables(args.only))
    if not tables:
        parser.error(f"no table is called {' or '.join(args.only)}")
    # The manual's tables are measured on the real data; other runs must not replace them.
    out = args.out or ROOT / ("docs/benchmarks/tables" if args.data else "build/benchmarks")
    out.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")
    for name, make_table in tables:
        with threadpool_limits(1):
            table = make_table(Data(args.data))
        if not table.rows:
            print(f"{name}: skipped, since its data sets are absent\n", flush=True)
            continue
        (out / f"{name}.md").write_text(table.to_markdown(name), encoding="utf-8")
        print(table.to_markdown(name), flush=True)


if __name__ == "__main__":
    main()
