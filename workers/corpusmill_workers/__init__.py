"""What runs on corpusmill's workers. Not a public API: import `corpusmill`."""

__version__ = "0.3.0"
