"""Tables as people save them. Every command reads and writes its CSV files through here."""

from ascendsim.tools.tables.reader import Row, Table, column_key, read_in_parts, read_table
from ascendsim.tools.tables.writer import write_table

__all__ = ["Row", "Table", "column_key", "read_in_parts", "read_table", "write_table"]
