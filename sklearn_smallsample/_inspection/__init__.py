"""What matters to a fitted model, and what to try next."""
