#!/bin/sh
# Written by `git kb init`. Starts gitkb for one git hook.
hook=@HOOK@
python=@PYTHON@
package=@PACKAGE@

case $hook in
prepare-commit-msg | commit-msg)
    # A commit on a card's branch names the card. --no-verify skips commit-msg, and a trailer added
    # before the editor opens would keep an empty message from cancelling, so it takes both.
    branch=$(git symbolic-ref --quiet HEAD)
    card=${branch#refs/heads/joyzoning/card-}
    if [ "$card" != "$branch" ] && { [ "$hook" = commit-msg ] || [ "${2-}" = message ]; } &&
        [ -n "$(sed '/^. -* >8 -*$/,$d' "$1" | git stripspace --strip-comments)" ]; then
        git interpret-trailers --in-place --no-divider --if-exists doNothing --trailer "Card: $card" "$1"
    fi
    exit 0
    ;;
post-merge | post-rewrite)
    case ${GIT_REFLOG_ACTION-} in pull*) ;; *) exit 0 ;; esac
    ;;
reference-transaction)
    [ "$1" = committed ] || exit 0
    case $(cat) in *refs/kb-remotes/*) ;; *) exit 0 ;; esac
    ;;
esac

# -P keeps the repository's own files from being imported as Python modules.
if [ -x "$python" ] && [ -f "$package/__main__.py" ]; then
    exec "$python" -P -m gitkb hooks run "$hook" "$@"
elif command -v gitkb >/dev/null 2>&1; then
    exec gitkb hooks run "$hook" "$@"
fi
echo "warning: gitkb was not found, so its $hook hook did not run" >&2
echo "hint: install gitkb again, then run 'git kb init'" >&2
case $hook in pre-*) [ "$(git config --type=bool kb.strict)" != true ] ;; esac
