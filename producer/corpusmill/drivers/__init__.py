"""The two ways to get a job done: in this process, or by waiting for the cluster."""
