"""Small teaching experiments. Only `toys`, `trial` and `classifiers` use torch, and only in the lesson worker."""
