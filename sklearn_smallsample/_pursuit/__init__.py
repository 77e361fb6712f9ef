"""Projection pursuit regression, and its supersmoother."""
