"""Display classes. matplotlib is imported when one of them plots."""
