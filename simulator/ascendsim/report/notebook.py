"""The place where a view offers to show launches in a notebook.

A report knows no view. The package's `__init__`, which lies above both, connects them.
"""

from collections.abc import Callable

as_html: Callable[..., str] | None = None
