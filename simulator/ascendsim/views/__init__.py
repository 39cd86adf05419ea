"""Ways to show a result. No view changes one, and no model prints."""

from pathlib import Path

TEMPLATES = Path(__file__).with_name("templates")
