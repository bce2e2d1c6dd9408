"""Time the API and the command line on a million rows, against R and statsmodels."""

import math
import subprocess
import sys
import time
from pathlib import Path

lazy import statsmodels.formula.api as smf

import workbench
from simulated_data import FORMULA_RHS, simulate_numeric_source
from workbench.data import r_random
from workbench.export.data_files import save_data

CV_RTOL = 1e-9
PEAK_MEMORY_SCRIPT = """
import sys, workbench
workbench.fit(sys.argv[1], sys.argv[2])
print(next(int(line.split()[1]) for line in open("/proc/self/status") if "VmHWM" in line) / 1024)
"""


def measure_min_seconds(operation, repeat_count=3):
    durations = []
    for _ in range(repeat_count):
        r_random.assign_folds.cache_clear()
        start = time.perf_counter()
        operation()
        durations.append(time.perf_counter() - start)
    return min(durations)


def capture_stdout(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def run_benchmarks(output_directory):
    csv_path, rda_path, formula = (
        output_directory / "large.csv",
        output_directory / "large.rda",
        f"y ~ {FORMULA_RHS}",
    )
    if not csv_path.exists():
        save_data(simulate_numeric_source(1_000_000).data, csv_path)
    r_command = ("Rscript", Path(__file__).with_name("r_baseline.R"), output_directory, FORMULA_RHS)
    r_results = {
        name: float(value)
        for name, value in map(
            str.split,
            (capture_stdout(*r_command) + capture_stdout(*r_command, "memory")).splitlines(),
        )
    }
    data = workbench.read(rda_path)
    cv_mse = workbench.fit(data, formula, cv=10).to_dict()["models"][0]["cv"]["mse"]
    assert math.isclose(cv_mse, r_results["cv_error"], rel_tol=CV_RTOL), (
        f"{cv_mse=} differs from R's {r_results['cv_error']}"
    )
    csv_read_seconds = measure_min_seconds(lambda: workbench.read(csv_path))
    print(
        f"| Work (the CSV is {csv_path.stat().st_size / 1e6:.0f} MB) | Ours | Peer | Ratio | Goal "
        "|\n|---|--:|--:|--:|--:|"
    )
    for label, seconds, r_label, r_key, target_ratio in (
        (
            "Fit with summary",
            measure_min_seconds(lambda: workbench.fit(data, formula)),
            "`lm`",
            "lm",
            "10×",
        ),
        (
            "Fit and 10-fold CV",
            measure_min_seconds(lambda: workbench.fit(data, formula, cv=10)),
            "`lm` in a loop",
            "cv",
            "15×",
        ),
        (
            "Fit with HC3",
            measure_min_seconds(lambda: workbench.fit(data, formula, se="HC3")),
            "sandwich",
            "hc3",
            "20×",
        ),
        (
            "Logit",
            measure_min_seconds(
                lambda: workbench.fit(data, f"I(y > 0.5) ~ {FORMULA_RHS}", family="logit")
            ),
            "`glm`",
            "glm",
            "5×",
        ),
        ("Open the CSV", csv_read_seconds, "`read.csv`", "read.csv", "10×"),
        ("Open the CSV", csv_read_seconds, "`fread`", "fread", ""),
        (
            "Open the `.rda`",
            measure_min_seconds(lambda: workbench.read(rda_path)),
            "`load`",
            "load",
            "1.5×",
        ),
    ):
        print(
            f"| {label} | {seconds:.3f} s | {r_label} {r_results[r_key]:.2f} s | "
            f"{r_results[r_key] / seconds:.1f}× | "
            f"{target_ratio} |"
        )
    for path in (rda_path, csv_path):
        peak_megabytes = float(
            capture_stdout(sys.executable, "-c", PEAK_MEMORY_SCRIPT, path, formula)
        )
        print(
            f"| Peak memory, open the {path.suffix} and fit | {peak_megabytes:.0f} MB | "
            "R on the .rda "
            f"{r_results['memory']:.0f} MB | {r_results['memory'] / peak_megabytes:.1f}× | 2× |"
        )
    ols = smf.ols  # resolves the lazy import outside the timed call
    frame = data.to_pandas()
    workbench_seconds, baseline_seconds = (
        measure_min_seconds(lambda: workbench.fit(frame, formula)),
        measure_min_seconds(lambda: ols(formula, frame).fit().summary(), repeat_count=1),
    )
    print(
        f"| Fit a pandas frame | {workbench_seconds:.3f} s | "
        f"statsmodels {baseline_seconds:.2f} s | "
        f"{baseline_seconds / workbench_seconds:.1f}× | |"
    )
    workbench_seconds = measure_min_seconds(
        lambda: capture_stdout(sys.executable, "-m", "workbench", "fit", rda_path, formula)
    )
    baseline_seconds = measure_min_seconds(lambda: capture_stdout(*r_command, "memory"))
    print(
        f"| Command line: start, open, fit | {workbench_seconds:.2f} s | "
        f"`Rscript` {baseline_seconds:.2f} s | "
        f"{baseline_seconds / workbench_seconds:.1f}× | |"
    )
