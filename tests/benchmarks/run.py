"""Run the benchmarks and print the results as Markdown tables.

Needs Linux, R with data.table and sandwich, and statsmodels.
"""

import argparse
import os
import tempfile
from pathlib import Path

lazy import dataset_shapes
lazy import gui_latency
lazy import r_comparison

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "suites",
    nargs="*",
    help="r, window or shapes (default: all); window uses the files that r writes",
)
parser.add_argument(
    "--folder",
    dest="output_directory",
    metavar="DIR",
    type=Path,
    help="directory in which to keep the simulated files between runs",
)
parser.add_argument(
    "--shape",
    action="append",
    default=[],
    metavar="PREFIX",
    help="time only the dataset shapes whose names start with PREFIX",
)
parser.add_argument("--verbose", action="store_true", help="list each job in the window")
options = parser.parse_args()
suites = options.suites or ["r", "window", "shapes"]

with tempfile.TemporaryDirectory() as temporary_directory:
    output_directory = options.output_directory or Path(temporary_directory)
    output_directory.mkdir(parents=True, exist_ok=True)
    os.environ |= {"XDG_CONFIG_HOME": temporary_directory, "XDG_DATA_HOME": temporary_directory}
    os.environ.setdefault("QT_QPA_PLATFORM", "xcb" if os.environ.get("DISPLAY") else "offscreen")
    if "r" in suites:
        r_comparison.run_benchmarks(output_directory)
    if "window" in suites:
        print()
        gui_latency.run_benchmarks(output_directory, options.verbose)
    if "shapes" in suites:
        print()
        dataset_shapes.run_benchmarks(output_directory, options.shape)
