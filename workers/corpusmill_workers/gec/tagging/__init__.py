"""A fixer made of a BERT: it tags the tokens to change, and its masked-LM head fills the gaps."""
