"""Run every example with the options given: `python examples/gallery.py --out FOLDER`."""

import runpy
import sys
from pathlib import Path

import matplotlib.pyplot as plt

SCRIPTS = sorted(Path(__file__).parent.glob("plot_*.py"))

if __name__ == "__main__":
    for script in SCRIPTS:
        print(f"== {script.name}", flush=True)
        sys.argv[0] = str(script)
        runpy.run_path(str(script), run_name="__main__")
        plt.close("all")
