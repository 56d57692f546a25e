# shellcheck shell=bash
_reel() {
  local word=${COMP_WORDS[COMP_CWORD]}
  if ((COMP_CWORD == 1)); then
    mapfile -t COMPREPLY < <(compgen -W "$("$1" complete)" -- "$word")
  elif [[ $word == -* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$("$1" complete "${COMP_WORDS[1]}")" -- "$word")
  fi
}
complete -o default -F _reel reel
