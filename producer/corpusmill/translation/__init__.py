"""Back-translation as a person runs it: the call, the filters and the export."""
