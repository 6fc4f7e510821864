"""Term bases as a person uses them: reading, building and selecting."""
