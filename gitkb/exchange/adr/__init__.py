"""Architecture decision records.

`document` reads one file of any style, `folders` finds them, `reading` links them into decisions,
and `madr` writes ours and reads those back.
"""
