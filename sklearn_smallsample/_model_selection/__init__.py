"""The splitter, the search, and the comparison of models."""
