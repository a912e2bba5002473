"""`python -m peers.write_file SPEC` writes the file that a loading workload reads."""

import sys
from pathlib import Path

import numpy as np

from .common import kernel_inputs
from .spec import Spec

spec = Spec.parse(sys.argv[1])
path, (numbers,) = Path(spec.options["file"]), kernel_inputs(spec)
path.parent.mkdir(parents=True, exist_ok=True)
unfinished = path.with_stem("unfinished")
if spec.operation == "load_npy":
    np.save(unfinished, numbers)
else:
    header = ",".join(f"column{i}" for i in range(numbers.shape[1]))
    np.savetxt(unfinished, numbers * 100, "%.4f", ",", header=header, comments="")
unfinished.replace(path)
