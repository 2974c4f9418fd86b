"""Recipes, plans and the one training loop. `recipe`, `plan` and `events` do not import torch."""
