"""Reading a report as its reader would, and making one without a run."""

import re
from dataclasses import replace
from html.parser import HTMLParser
from urllib.parse import unquote
from xml.etree import ElementTree

import msgspec

from maxent_sdm.analysis.analysis import AnalysisOptions, analyse, uncorrected_model
from maxent_sdm.analysis.concerns import finished
from maxent_sdm.commands.fit.figure_data import figure_data
from maxent_sdm.reporting.species.content import SpeciesReport
from maxent_sdm.reporting.species.page import write_species_report
from maxent_sdm.settings.settings import Settings


class Page(HTMLParser):
    """`text` is what shows, `rows` the cells of every table, and `images` each picture's SVG by its description."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.rows, self.images, self.links, self.sources = set(), [], {}, [], []
        self._parts, self._cell = [], None
        self.html = path.read_text(encoding="utf-8")
        self.feed(self.html[self.html.index("</style>") :])
        self.text = " ".join("".join(self._parts).split())

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        self.tags.add(tag)
        self.sources += [attributes["src"]] if "src" in attributes else []
        if tag == "img":
            self.images[attributes["alt"]] = unquote(attributes["src"].partition(",")[2])
        elif tag == "a":
            self.links.append(unquote(attributes["href"]))
        elif tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th"):
            self._cell = len(self._parts)

    def handle_endtag(self, tag):
        if tag in ("td", "th"):
            self.rows[-1].append(" ".join("".join(self._parts[self._cell :]).split()))
        if tag in ("td", "th", "dt", "dd"):
            self._parts.append(" ")

    def handle_data(self, data):
        self._parts.append(data)

    def row(self, first):
        return next(row for row in self.rows if row[0] == first)

    def labels(self, description):
        return svg_labels(self.images[description])

    @property
    def methods(self):
        return self.text[self.text.index("We modelled") : self.text.index("ODMAP protocol")]

    def check(self):
        """What holds for every page: it stands alone, its pictures parse, and no missing value leaks out."""
        assert not self.tags & {"script", "link", "iframe"}
        assert all(source.startswith("data:") for source in self.sources)
        assert not re.search(r"\b(nan|inf|None|Undefined)\b(?! in this run)", self.text)
        for description in self.images:
            assert not {"nan", "inf"} & set(self.labels(description))
        assert all(f'id="{link[1:]}"' in self.html for link in self.links if link.startswith("#"))
        return self


def svg_labels(svg):
    return [each.text for each in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def report_of(data, species="alpha", *, drawn_on=None, test=None, **options):
    """The report of a fit to `data`. Its figures are of the sites `drawn_on`, if those are given."""
    settings = Settings(occurrences="records.csv", background="background.csv", **{"cv": "none", **options})
    analysis_options = AnalysisOptions.from_settings(settings)
    model, result = analyse(species, data, analysis_options)
    figures = figure_data(
        model,
        drawn_on or data,
        result,
        reference=settings.reference,
        scale=settings.scale,
        uncorrected=uncorrected_model(model, data, analysis_options),
        test=test,
    )
    return SpeciesReport(
        result=finished(result), figures=figures, maps=figures.surfaces, scale=settings.scale, settings=settings
    )


def with_result(report, **changes):
    return replace(report, result=msgspec.structs.replace(report.result, **changes))


def page_of(report, folder, **changes):
    write_species_report(replace(report, **changes), folder / "page.html")
    return Page(folder / "page.html").check()
