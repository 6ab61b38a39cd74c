"""What `spacy train` needs to learn from conversations."""

import os

# Every packed batch has a new shape, and torch keeps a kernel for each of the last 1,024. They
# are never used again, and pin down gigabytes of freed memory. These are read on first use.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
os.environ.setdefault("LRU_CACHE_CAPACITY", "16")
