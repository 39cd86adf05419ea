import csv
import io
import shlex

from click.testing import CliRunner

from ascendsim.cli import main


def invoke(line):
    return CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


def as_csv(rows, **dialect):
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, list({key: 0 for row in rows for key in row}), **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return buffer.getvalue()
