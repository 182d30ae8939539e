import json
import os
import re
import subprocess
import sys
import time

STATE_DIRECTORY = os.environ.get("HPC_POLICY_STATE", "/var/lib/hpc-policy")
SEPARATOR = "\x1f"
NO_NUMBER = ("N/A", "NONE", "None", "Unknown")
NODE_STATES = set("""allocated blocked cloud completing down drain dynamic_future dynamic_norm error external fail future idle invalid_reg
    maintenance mixed not_responding planned power_down power_up powered_down powering_down powering_up reboot_issued reboot_requested
    reserved resume unknown""".split())

errors = []


class Unexpected(Exception):
    """Slurm printed something that this script does not understand, as a new release may."""

    def __init__(self, what, text):
        super().__init__("cannot understand {}: {!r}".format(what, text))


def complain(error):
    if str(error) not in errors:
        errors.append(str(error))
        # systemd files a line with this prefix as an error.
        print("<3>error:" if "JOURNAL_STREAM" in os.environ else "error:", error, file=sys.stderr)


def slurm(*command):
    environment = dict(os.environ, SLURM_TIME_FORMAT="%s")
    return subprocess.check_output(command, env=environment, timeout=60).decode(errors="replace")


def rows(command, *fields):
    """Lists squeue's or sinfo's fields. Never ask for free text: a line break in it would forge a row."""
    layout = ",".join(field + ":" + SEPARATOR for field in fields)
    found = []
    for line in filter(None, slurm(*command, "--all", "--noheader", "--Format", layout).split("\n")):
        if line.count(SEPARATOR) == len(fields):
            found.append(dict(zip(fields, map(str.strip, line.split(SEPARATOR)))))
        else:
            complain(Unexpected("a line from " + command[0], line))
    return found


def number(text):
    if text in NO_NUMBER:
        return 0
    if not text.isdigit():
        raise Unexpected("a number", text)
    return int(text)


def node_flags(text):
    flags = set(text.lower().split("+"))
    if not flags <= NODE_STATES:
        complain(Unexpected("a node's state", text))
    return flags


def load(name):
    try:
        with open(os.path.join(STATE_DIRECTORY, name)) as file:
            return json.load(file)
    except (FileNotFoundError, ValueError):
        return {}


def save(name, state):
    path = os.path.join(STATE_DIRECTORY, name)
    with open(path + ".new", "w") as file:
        json.dump(state, file)
    os.replace(path + ".new", path)


def log(message):
    print(message)
    append_to_log(message)


def append_to_log(message):
    with open(os.path.join(STATE_DIRECTORY, "actions.log"), "a") as file:
        print(time.strftime("%Y-%m-%dT%H:%M:%S"), message, file=file)


def attempt(action, *arguments):
    """One job that ends under our hands, or that cannot be understood, must not stop the pass."""
    try:
        return action(*arguments)
    except (subprocess.SubprocessError, OSError, Unexpected) as error:
        complain(error)
        return None


def run(name, main):
    """Makes one pass, and fails if it had errors. The log gets an error once, however many passes in a row repeat it."""
    attempt(main)
    if "--dry-run" not in sys.argv:
        earlier = load(name + "-errors.json").get("errors", [])
        for error in errors:
            if error not in earlier:
                append_to_log("error: " + error)
        save(name + "-errors.json", {"errors": errors})
    sys.exit(1 if errors else 0)
