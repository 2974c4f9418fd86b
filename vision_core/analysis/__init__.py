"""Scores, diagnoses and explanations. `features`, `suspects` and `probe` import torch; the others do not."""
