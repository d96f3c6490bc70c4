from through_server import door, open_well, pytest_generate_tests  # noqa: F401
