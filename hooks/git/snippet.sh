# >>> gitkb: does nothing in a clone that has not run `git kb init`
gitkb_runner="$(git rev-parse --git-common-dir)/kb/hooks/@HOOK@"
if [ -x "$gitkb_runner" ]; then "$gitkb_runner" "$@" || exit; fi
# <<< gitkb
