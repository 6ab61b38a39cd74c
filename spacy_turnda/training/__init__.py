"""What `spacy train` needs to learn from conversations."""
