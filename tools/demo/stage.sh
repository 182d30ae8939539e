# shellcheck shell=bash
# What an act can do. play_act sources this file and then the act, with the sandbox's environment set.
# Any step that does not go as the act says stops the demo.

cli_name=$(basename "$DEMO_CLI")
last_output=$DEMO_WORK/last-output
bold='' plain=''
if [ -t 1 ] && [ -z "$NO_COLOR" ]; then
  bold=$'\033[1m' plain=$'\033[0m'
fi

# title TEXT opens an act.
title() { printf '\n%s=== %s ===%s\n' "$bold" "$*" "$plain"; }

# say TEXT narrates.
say() { printf '\n%s\n' "$*" | fold -s -w 100; }

# use_example PATH moves to a fresh copy of examples/PATH, and runs init.
use_example() {
  local copy
  copy=$(mktemp -d "$DEMO_WORK/examples.XXXXXX")
  # All of examples/, so that relative module sources hold. State from a user's own runs stays out.
  tar -C "$DEMO_ROOT/examples" --exclude '.terraform*' --exclude '*.tfstate*' -cf - . | tar -C "$copy" -xf -
  cd "$copy/$1" || exit
  capture init || stop "init failed in examples/$1"
  say "The configuration is examples/$1."
}

# succeeds COMMAND ARGUMENT... runs the CLI, which must succeed. Its output is kept for the checks below.
succeeds() {
  announce "$@"
  capture "$@" || stop "$cli_name $1 failed"
}

# refuses RULE COMMAND ARGUMENT... runs the CLI, which must fail with that rule. It prints the error.
refuses() {
  local rule=$1
  shift
  announce "$@"
  if capture "$@"; then stop "$cli_name $1 should have failed with [$rule]"; fi
  mentions "Error: [$rule]"
  sed -n '/^Error: /,$p' "$last_output" | indent
}

# plan_is_empty ARGUMENT... plans, and there must be no change.
plan_is_empty() {
  succeeds plan -detailed-exitcode "$@"
  shows '^No changes'
}

# shows PATTERN prints the last output's lines that match the extended pattern. There must be one.
shows() {
  grep -E -e "$1" "$last_output" | indent || stop "no line matches: $1"
}

# shows_between FIRST LAST prints from a line that matches one extended pattern to one that matches the other.
shows_between() {
  grep -E -q -e "$1" "$last_output" || stop "no line matches: $1"
  sed -E -n "/$1/,/$2/p" "$last_output" | indent
}

# shows_all prints the last output.
shows_all() { indent <"$last_output"; }

# mentions TEXT checks, without printing, that the last output has the text, however it is wrapped or aligned.
mentions() {
  case $(tr -s ' \n' ' ' <"$last_output") in
    *"$1"*) ;;
    *) stop "the output lacks: $1" ;;
  esac
}

# is_quiet checks that the last output has no warning.
is_quiet() {
  if grep -q '^Warning: ' "$last_output"; then stop "there should be no warning"; fi
}

announce() { printf '\n%s$ %s %s%s\n' "$bold" "$cli_name" "$*" "$plain"; }

capture() { "$DEMO_CLI" "$1" -no-color "${@:2}" >"$last_output" 2>&1; }

indent() { sed 's/^./  &/'; }

stop() {
  shows_all >&2
  printf '\nThe demo stopped: %s\n' "$*" >&2
  exit 1
}
