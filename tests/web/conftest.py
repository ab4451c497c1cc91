import pytest

from tests.cards.team import dev, lead, solo  # noqa: F401
from tests.web.served import Served


@pytest.fixture
def serve():
    started = []

    def start(clone, *flags, **options):
        started.append(Served(clone, "--quiet", *flags, **options))
        return started[-1]

    yield start
    for server in started:
        server.close()


@pytest.fixture
def web(serve, solo):  # noqa: F811
    return serve(solo)
