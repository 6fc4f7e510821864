"""One module for each input format. Each has `read(file, options)`, which yields batches."""
