"""The least-squares support vector regressor."""
