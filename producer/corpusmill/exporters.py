"""Each kind of job, and where its exporter is defined."""

EXPORTERS = {
    "translate": "corpusmill.translation.export:TranslationExporter",
    "correct": "corpusmill.correction.export:CorrectionExporter",
    "noise": "corpusmill.correction.noise_export:NoiseExporter",
    "gec": "corpusmill.correction.model_export:CorrectorExporter",
    "translator": "corpusmill.translation.model_export:TranslatorExporter",
    "domain": "corpusmill.domain.kit_export:KitExporter",
    "generate": "corpusmill.domain.export:GenerationExporter",
}
