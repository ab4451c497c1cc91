"""Find secrets in text and mask them.

`screening` cheaply picks the detectors worth running; `providers`, `private_keys`, `urls` and
`assignments` are the detectors; `scan` joins their results.
To add a provider, add a row to `shapes`.
"""

from .finding import Secret
from .masking import mask, mask_within, masked
from .scan import find

__all__ = ["Secret", "find", "mask", "mask_within", "masked"]
