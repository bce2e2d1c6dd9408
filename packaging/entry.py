"""Entry point of the bundle. It also emulates `python -m`, for the Stata and SPSS reader."""

import runpy
import sys

from workbench.cli import main

if sys.argv[1:3] == ["-m", "workbench.formats.statistical_packages.readstat_process"]:
    sys.argv[:2] = []
    runpy.run_module(sys.argv[0], run_name="__main__")
else:
    sys.exit(main())
