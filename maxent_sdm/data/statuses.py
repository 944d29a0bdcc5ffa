"""What can become of an input record: the `status` column of records.csv."""

KEPT = "kept"

STATUSES = {
    KEPT: "used",
    "other-species": "not of a species named by --species",
    "no-species": "the species is blank",
    "absence": "an absence, not a presence",
    "no-presence": "the presence column is blank, where other rows are marked as presences",
    "no-coordinates": "a coordinate is blank",
    "unreadable-coordinates": "a coordinate is not a number or an angle",
    "no-year": "no year to compare with --years",
    "outside-years": "outside --years",
    "too-uncertain": "less certain than --max-uncertainty",
    "zero-coordinates": "at exactly (0, 0), which usually stands for an unknown place",
    "impossible-coordinates": "the coordinates are not a place on Earth",
    "off-grid": "outside the layers' extent",
    "outside-study-area": "outside --study-area",
    "no-data": "a variable has no value there",
    "no-effort": "the sampling effort has no value there",
    "duplicate": "in the same cell, or without rasters at the same coordinates, as a record that is kept",
    "thinned": "within --thin of a record that is kept",
}
"""Why a record has each status, in plain words. A record gets the first that applies."""
