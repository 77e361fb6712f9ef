"""The automatic regressor: its features, its members and their blend."""
