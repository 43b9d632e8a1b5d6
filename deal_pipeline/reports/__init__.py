"""Pages, plots and the workbook, built from stored tables alone."""
