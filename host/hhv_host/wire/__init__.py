"""What every protocol shares: ports, retries and asking for many answers."""
