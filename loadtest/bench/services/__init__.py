"""The rival services. Each is told its job at start, and so spends no time on a request's parameters."""
