import json
import os
import re
import subprocess
import sys
import time

STATE_DIRECTORY = os.environ.get("HPC_POLICY_STATE", "/var/lib/hpc-policy")
SEPARATOR = "\x1f"


def slurm(*command):
    environment = dict(os.environ, SLURM_TIME_FORMAT="%s")
    return subprocess.check_output(command, env=environment, timeout=60).decode(errors="replace")


def rows(command, *fields):
    """Lists squeue's or sinfo's fields. Never ask for free text: a line break in it would forge a row."""
    layout = ",".join(field + ":" + SEPARATOR for field in fields)
    lines = slurm(*command, "--all", "--noheader", "--Format", layout).split("\n")
    return [dict(zip(fields, map(str.strip, line.split(SEPARATOR)))) for line in lines if line.count(SEPARATOR) == len(fields)]


def number(text):
    return int(text) if text.isdigit() else 0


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
    with open(os.path.join(STATE_DIRECTORY, "actions.log"), "a") as file:
        print(time.strftime("%Y-%m-%dT%H:%M:%S"), message, file=file)


def attempt(action, *arguments):
    """One job that ends under our hands must not stop the pass."""
    try:
        return action(*arguments)
    except subprocess.SubprocessError as error:
        print(error, file=sys.stderr)
        return None
