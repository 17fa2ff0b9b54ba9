"""What the server promises under load, each promise as a scenario that measures it."""
