# >>> gitkb: does nothing in a clone that has not run `git kb init`
gitkb_runner="$(git rev-parse --git-common-dir)/kb/hooks/@HOOK@"
if [ -x "$gitkb_runner" ]; then
    gitkb_input=$(cat)
    printf '%s\n' "$gitkb_input" 2>/dev/null | "$gitkb_runner" "$@" || exit
    # The rest of this hook reads the same input.
    [ -z "$gitkb_input" ] || exec <<GITKB_INPUT
$gitkb_input
GITKB_INPUT
fi
# <<< gitkb
