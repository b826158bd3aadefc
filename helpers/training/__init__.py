"""The one training loop, and the tasks and recipes that it runs."""
