"""Runs jobs on Celery workers, coordinated by a ledger in Redis. No torch."""
