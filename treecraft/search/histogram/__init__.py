"""The exact search from histograms, over the partitions of a table."""
