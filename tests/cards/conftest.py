from tests.cards.team import dev, lead, solo  # noqa: F401
from tests.gitea import gitea  # noqa: F401
