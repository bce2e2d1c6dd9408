# PyInstaller recipe. After `pip install . pyinstaller`: pyinstaller packaging/workbench.spec
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

root = Path(SPECPATH).parent
analysis = Analysis(
    [str(root / "packaging" / "entry.py")],
    # Readers, exporters and matplotlib's writers are imported by name when first needed.
    hiddenimports=[
        *collect_submodules("workbench"),
        *collect_submodules("pyreadstat"),
        *(f"matplotlib.backends.backend_{name}" for name in ("agg", "svg", "pdf")),
    ],
    datas=[
        *collect_data_files("workbench.resources"),
        *collect_data_files("workbench.docs"),
        *collect_data_files("docx", include_py_files=True),
    ],
    excludes=["tkinter", "IPython", "pytest", "statsmodels", "mypy"],
    hooksconfig={"matplotlib": {"backends": ["Agg"]}},
)
program = EXE(PYZ(analysis.pure), analysis.scripts, exclude_binaries=True, name="workbench", hide_console="hide-early")
folder = COLLECT(program, analysis.binaries, analysis.datas, name="workbench")
if sys.platform == "darwin":
    BUNDLE(folder, name="Regression Workbench.app", info_plist={"LSBackgroundOnly": False})
