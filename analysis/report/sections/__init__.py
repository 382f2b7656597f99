"""One module for each section of the report. Each declares `SECTIONS`; see `section_types`."""
