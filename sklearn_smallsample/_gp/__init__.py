"""Gaussian processes: kernels, their marginal likelihood, and the one posterior."""
