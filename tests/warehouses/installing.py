"""Installing what cannot share the tests' own environment."""

import fcntl
import subprocess


def install_once(folder, requirements, commands):
    """Until the requirements change. Other test processes wait for the first."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "installed").open("a+") as record:
        fcntl.flock(record, fcntl.LOCK_EX)
        record.seek(0)
        if record.read().split() != requirements:
            for command in commands:
                subprocess.run(command, check=True)
            record.truncate(0)
            record.write(" ".join(requirements))
