"""One trainer for every model that we fit."""
