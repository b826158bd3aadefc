"""Timings of each feature beside its peers. Run them with `make bench`, on an idle machine."""
