"""The page of a deal, or of a rumour."""

from deal_pipeline.reports.accuracy import at_age
from deal_pipeline.reports.details import Frames, packed
from deal_pipeline.reports.pages import render
from deal_pipeline.reports.parts import StudyReport
from deal_pipeline.studies import STUDIES

PENDING = [
    *("deal_id", "as_of", "days_pending", "probably_over", "note"),
    *("completion_probability", "failure_probability", "outbid_probability", "break_probability"),
    *("expected_close_on", "close_from", "close_by"),
    *("price_usd", "priced_on", "offer_usd", "break_price_usd", "price_note"),
    *("spread_pct", "annualised_spread_pct", "implied_completion", "expected_return_pct"),
]
STEPS = ["deal_id", "step", "failure_change", "break_change"]


def _pending(name: str, report: StudyReport) -> Frames:
    """Today's odds of a study's pending deals, with the accuracy of odds at each one's age, and their steps."""
    if not STUDIES[name].has_deal_sheet:
        return {}
    sheet = report.deal_sheet.dropna(subset="failure_probability")
    rows = sheet.filter(PENDING).rename(columns={"deal_id": "id"})
    accuracy = [at_age(days, report.roc_auc_by_day) for days in rows.days_pending]
    steps = report.deal_steps[STEPS].rename(columns={"deal_id": "id"})
    return {f"{name}/pending": rows.assign(accuracy=accuracy), f"{name}/steps": steps}


def deal_page(reports: dict[str, StudyReport], is_simulated: bool) -> bytes:
    """One page serves all deals. Its address names the study, year and deal, and it loads that year's script."""
    studies = {}
    frames: Frames = {}
    for name, report in reports.items():
        if not STUDIES[name].is_about_companies:
            studies[name] = {"event": STUDIES[name].event, "rocAuc": report.roc_auc, "scripts": report.scripts}
            frames |= _pending(name, report)
    return render("deal", "deal", is_simulated, title="Deal", about={"studies": studies, "frames": packed(frames)})
