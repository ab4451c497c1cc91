"""The records that learning keeps."""

from gitkb.store.kinds import Kind

KINDS: tuple[Kind, ...] = ()
