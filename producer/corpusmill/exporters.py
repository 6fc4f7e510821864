"""Each kind of job, and where its exporter is defined."""

EXPORTERS = {
    "translate": "corpusmill.translation.export:TranslationExporter",
}
