"""A run's folder, the queue and the worker. Only `execute` and `worker` import torch."""
