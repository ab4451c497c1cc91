"""Areas. One exists as soon as an entry names it, and has a record once someone describes it."""

from gitkb.store import Record, Store
from gitkb.store.kinds import Field, Kind, as_text

AREA = Kind(
    "area",
    (Field("name"), Field("summary", as_text), Field("owner"), Field("tags", many=True)),
    body="summary",
)


def _undescribed(store: Store, slug: str) -> Record:
    fields = {"slug": slug}
    return Record(
        store.id_for("area", slug), "area", fields, None, None, None, None, 0, (), False, {}
    )


def find(store: Store, slug: str) -> Record | None:
    described = store.select(["area"], slug=slug)
    if described:
        return described[0]
    in_use = store.rows("SELECT 1 FROM records WHERE area = ? LIMIT 1", [slug])
    return _undescribed(store, slug) if in_use and store.tally("area", area=slug) else None


def listing(store: Store) -> list[Record]:
    described = {record.text("slug"): record for record in store.select("area")}
    slugs = sorted({*described, *store.tally("area")})
    return [described.get(slug) or _undescribed(store, slug) for slug in slugs]
