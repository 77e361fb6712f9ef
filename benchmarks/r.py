"""R's ppr and supsmu, run as black boxes. Needs ``Rscript`` on the PATH."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np


def run_r(code, **arrays):
    """Run R code on the arrays; return the numbers of each line that it ``emit``s."""
    lines = ["emit <- function(v) cat(format(v, digits=17), '\\n')"]
    with tempfile.TemporaryDirectory() as folder:
        for name, array in arrays.items():
            np.ravel(array, "F").astype(float).tofile(Path(folder) / name)
            lines.append(f"{name} <- readBin('{name}', 'double', {np.size(array)})")
            if np.ndim(array) == 2:
                lines.append(f"dim({name}) <- c{np.shape(array)}")
        command = ["Rscript", "--vanilla", "run.R"]
        Path(folder, "run.R").write_text("\n".join([*lines, code]))
        output = subprocess.check_output(command, cwd=folder, text=True)
    return [np.array(line.split(), float) for line in output.splitlines()]
