"""The records that tracker sync keeps."""

from gitkb.store.kinds import Kind

KINDS: tuple[Kind, ...] = ()
