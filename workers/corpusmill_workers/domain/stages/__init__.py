"""The handlers of a `train domain` job."""
