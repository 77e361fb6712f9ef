"""The one swarm."""
