"""Term bases, and finding their terms in text."""
