"""From held-out errors to the distribution of a new observation."""
