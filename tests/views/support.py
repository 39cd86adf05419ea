from click.testing import CliRunner

from ascendsim.cli import main


def invoke(line, status=0):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result
