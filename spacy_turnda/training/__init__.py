"""Training a Tagger: one step, which `spacy train` shares, one trainer and one run folder."""
