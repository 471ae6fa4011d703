"""Trees as immutable values, and a decision-tree learner built on them.

The public names are listed in `__init__.pyi`. Each is imported on first use, so the tree toolkit
loads neither NumPy nor numba.
"""

from typing import Any

import lazy_loader

from treecraft.runtime.display import register_svg_renderer

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _render_notebook_svg(tree_or_model: Any) -> str:
    from treecraft.export.diagrams.notebook import render_preview

    return render_preview(tree_or_model)


register_svg_renderer(_render_notebook_svg)
