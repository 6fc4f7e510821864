"""The handlers of the `noise`, `correct` and `train gec` jobs."""
