"""Notices an export that has lost rows, as when a download stops at the end of a line or a filter was left on."""

# Vendors drop and merge a few rows between exports, but not this many.
MAX_LOST_SHARE = 0.2
MIN_LOST_ROWS = 10


def _has_shrunk(before: int, now: int) -> bool:
    return before - now >= max(MIN_LOST_ROWS, MAX_LOST_SHARE * before)


def shrinkage(table: str, before: dict[str, int], now: dict[str, int], accepted_rows: int | None) -> str | None:
    """What to tell the user if a file, or the whole table, has far fewer rows than when it was last read.

    `before` and `now` count the rows of each file. A table with no file left was removed on purpose.
    """
    total = sum(now.values())
    if not now or total == accepted_rows:
        return None
    counts = {f"raw/{table}/{file}": (before[file], rows) for file, rows in now.items() if file in before}
    counts[f"raw/{table}/ ({', '.join(list(now)[:3])}{', ...' if len(now) > 3 else ''})"] = (
        sum(before.values()),
        total,
    )
    for name, (had, has) in counts.items():
        if _has_shrunk(had, has):
            return (
                f"{name} has {has:,} rows, and had {had:,} when it was last read. Export it again or, if it is "
                f"meant to be smaller, put `accepted_rows = {total}` under [{table}] in pipeline.toml"
            )
    return None
