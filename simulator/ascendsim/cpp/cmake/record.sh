# compile OBJECT SOURCE ARGUMENTS... or link TARGET INPUTS...; cmake_project.py reads the result.
set -e
action=$1 output=$2
shift 2
if [ "$action" = compile ]; then
    printf 'source %s\n' "$1"
    shift
    printf 'argument %s\n' "$@"
else
    printf '#!/bin/sh\n# An Ascend C program for ascendsim, format 1\n'
    printf 'exec ascendsim run "$0" -- "$@"\n'
    for input; do
        if [ -f "$input" ]; then grep -IE '^(source|argument) ' "$input" || true; fi
    done
fi >"$output"
[ "$action" = compile ] || chmod +x "$output"
