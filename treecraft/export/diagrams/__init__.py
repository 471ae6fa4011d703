"""Diagrams of trees, phylogenies and models. Every output format renders the same `Diagram`."""
