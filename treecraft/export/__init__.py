"""Export of a model or tree as rules, explanations, source code or diagrams."""
