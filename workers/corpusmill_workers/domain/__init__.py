"""In-domain parallel text from a term base: GPT writes, a translator translates, BERT filters."""
