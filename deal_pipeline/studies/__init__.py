"""One module a study. To add one, write its module and list it here and in the settings."""

from deal_pipeline.studies import activism, completion, rumour, takeover

STUDIES = {module.STUDY.name: module.STUDY for module in (completion, rumour, activism, takeover)}
