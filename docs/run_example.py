"""Run the gallery example that is named, and save its plots in build/examples."""

import runpy
import sys
from pathlib import Path

import matplotlib.pyplot as plt

examples = {
    path.stem.removeprefix("plot_"): path
    for path in sorted((Path(__file__).parent / "examples").glob("plot_*.py"))
}
if (name := sys.argv[1]) not in examples:
    sys.exit(f"There is no example {name!r}. Choose from: {', '.join(examples)}.")
plt.switch_backend("Agg")
runpy.run_path(str(examples[name]), run_name="__main__")
folder = Path("build", "examples")
folder.mkdir(parents=True, exist_ok=True)
for number in plt.get_fignums():
    plt.figure(number).savefig(path := folder / f"{name}-{number}.png")
    print(f"Saved {path}")
