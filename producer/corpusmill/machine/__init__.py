"""Running and checking the services of a cluster on this machine."""
