"""Run the benchmarks named on the command line, or all of them."""

import argparse
from importlib import import_module

PARTS = ("descent", "checker", "browser", "first", "scaling", "site")

parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
for part in parser.parse_args().parts or PARTS:
    if part not in PARTS:
        parser.error(f"no benchmark is called {part}")
    print(f"\n## {part}\n", flush=True)
    import_module(f"benchmarks.{part}").main()
