"""Jobs, their store and their progress. No torch, no Celery and no Redis."""
