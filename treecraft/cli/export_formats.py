"""The formats that the command `export` writes."""

from typing import NamedTuple


class ExportFormat(NamedTuple):
    """The name of a public function, its file extensions and the ExportOptions that it accepts."""

    function_name: str
    extensions: tuple[str, ...]
    option_names: tuple[str, ...] = ()
    requires_model: bool = False  # If false, the function also accepts a phylogeny.


EXPORT_FORMATS = {
    "svg": ExportFormat("to_svg", (".svg",), ("max_depth", "direction")),
    "html": ExportFormat("to_html", (".html", ".htm"), ("max_depth", "title")),
    "dot": ExportFormat("to_dot", (".dot", ".gv"), ("max_depth", "direction")),
    "mermaid": ExportFormat("to_mermaid", (".mmd", ".mermaid"), ("max_depth", "direction")),
    "sql": ExportFormat(
        "to_sql",
        (".sql",),
        ("dialect", "probability", "average", "output_name"),
        requires_model=True,
    ),
    "python": ExportFormat("to_python", (".py",), requires_model=True),
    "rules": ExportFormat("rules", (".rules",), requires_model=True),
    "text": ExportFormat("render", (".txt",), ("max_depth", "style")),
}
