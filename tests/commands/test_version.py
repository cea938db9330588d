from importlib.metadata import version

from tests.servers import plainscore


def test_the_command_says_which_release_it_is():
    run = plainscore("--version")
    assert (run.returncode, run.stdout) == (0, f"plainscore {version('plainscore')}\n")
