"""The terminal report, the page, the trace and msprof's tables."""
