"""The page of a deal, or of a rumour."""

from deal_pipeline.reports.details import Frames, packed
from deal_pipeline.reports.kinds import display_of
from deal_pipeline.reports.pages import render
from deal_pipeline.reports.parts import StudyReport
from deal_pipeline.studies import STUDIES


def deal_page(reports: dict[str, StudyReport], is_simulated: bool) -> bytes:
    """One page serves all deals. Its address names the study, year and deal, and it loads that year's script."""
    studies = {}
    frames: Frames = {}
    for name, report in reports.items():
        if name in STUDIES.about("deals"):
            studies[name] = {"event": STUDIES[name].event, "rocAuc": report.roc_auc, "scripts": report.scripts}
            frames |= display_of(STUDIES[name]).frames_of_today(report)
    return render("deal", "deal", is_simulated, title="Deal", about={"studies": studies, "frames": packed(frames)})
