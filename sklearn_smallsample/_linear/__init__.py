"""The two linear regressors: by mini-batch descent, and under the percent error."""
