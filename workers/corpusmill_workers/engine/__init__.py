"""Fast decoding and scoring. It knows nothing of jobs."""
