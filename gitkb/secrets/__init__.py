"""Find secrets in text and mask them.

`screening` cheaply picks the patterns that could match; `providers`, `private_keys`, `urls` and
`assignments` judge their matches; `scan` joins the results.
"""

from .finding import Secret
from .masking import mask, masked
from .scan import find

__all__ = ["Secret", "find", "mask", "masked"]
