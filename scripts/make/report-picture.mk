# SPDX-License-Identifier: GPL-2.0
# The picture of the HTML report in the manual.

.PHONY: report-picture
report-picture: tools packages-picture ## Remake Documentation/guide/report.png
	@$(STAGE) report-picture scripts/report-picture
