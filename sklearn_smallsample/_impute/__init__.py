"""Filling the gaps of a table whose rows have a place in time and in a group."""
