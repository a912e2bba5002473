"""The workloads in NumPy, PyTorch and JAX. `python -m peers NAME` is a worker."""
