"""The spaCy component and its Thinc model."""
