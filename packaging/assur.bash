# shellcheck shell=bash
# Completion for bash. Commands, options and their choices come from the program's own help.
# Where nothing is offered, the shell completes file names.

_assur() {
  local program=$1 current=$2 previous=$3 words=
  if ((COMP_CWORD == 1)); then
    words=$("$program" --help 2>/dev/null | sed -n -E 's/^  ([a-z]+) .*/\1/p; s/^ +(-., *)?(--[a-z-]+).*/\2/p')
  elif [[ $current == -* ]]; then
    words=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n -E 's/^ +(-., *)?(--[a-z-]+).*/\2/p')
  elif [[ $previous =~ ^--[a-z-]+$ ]]; then
    words=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null |
      sed -n -E "s/^ +$previous ([a-z]+\|[a-z|]+).*/\1/p" | tr '|' ' ')
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _assur assur
