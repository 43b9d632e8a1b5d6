"""The page of a deal, or of a rumour."""

from deal_pipeline.reports.accuracy import at_age
from deal_pipeline.reports.details import Frames, packed
from deal_pipeline.reports.pages import render
from deal_pipeline.reports.parts import StudyReport
from deal_pipeline.studies import STUDIES

PENDING = ["deal_id", "as_of", "days_pending", "failure_probability", "probably_over"]


def _pending(name: str, report: StudyReport) -> Frames:
    """Today's odds of a study's pending deals, each with the accuracy of odds at its age."""
    if not STUDIES[name].has_deal_sheet:
        return {}
    sheet = report.deal_sheet.dropna(subset="failure_probability")
    rows = sheet.filter(PENDING).rename(columns={"deal_id": "id"})
    accuracy = [at_age(days, report.roc_auc_by_day) for days in rows.days_pending]
    return {f"{name}/pending": rows.assign(accuracy=accuracy)}


def deal_page(reports: dict[str, StudyReport], is_simulated: bool) -> bytes:
    """One page serves all deals. Its address names the study, year and deal, and it loads that year's script."""
    studies = {}
    frames: Frames = {}
    for name, report in reports.items():
        if not STUDIES[name].is_about_companies:
            studies[name] = {"event": STUDIES[name].event, "rocAuc": report.roc_auc, "scripts": report.scripts}
            frames |= _pending(name, report)
    return render("deal", "deal", is_simulated, title="Deal", about={"studies": studies, "frames": packed(frames)})
