"""Training configs. They are installed as `spacy_turnda.configs`."""
