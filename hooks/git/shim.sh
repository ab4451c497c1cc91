#!/bin/sh
# gitkb shim: runs the hook that was here before, then gitkb. `git kb hooks uninstall` undoes it.
hook=@HOOK@
earlier="$(dirname "$0")/../"@EARLIER@"/$hook"
runner="$(git rev-parse --git-common-dir 2>/dev/null)/kb/hooks/$hook"

input=
case $hook in pre-push | post-rewrite | reference-transaction) input=$(cat) ;; esac

run() {
    [ -x "$1" ] || return 0
    if [ -n "$input" ]; then printf '%s\n' "$input" 2>/dev/null | "$@"; else "$@"; fi
}

status=0
run "$earlier" "$@" || status=$?
case $hook in pre* | commit-msg) [ "$status" = 0 ] || exit "$status" ;; esac
run "$runner" "$@" || exit
exit "$status"
