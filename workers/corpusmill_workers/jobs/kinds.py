"""Each kind of job, and where its spec is defined."""

KINDS = {
    "translate": "corpusmill_workers.translate.spec:TranslateSpec",
    "correct": "corpusmill_workers.gec.specs:CorrectSpec",
    "noise": "corpusmill_workers.gec.specs:NoiseSpec",
    "gec": "corpusmill_workers.gec.specs:TrainGecSpec",
    "translator": "corpusmill_workers.translate.training_spec:TrainTranslatorSpec",
    "domain": "corpusmill_workers.domain.specs:TrainDomainSpec",
    "generate": "corpusmill_workers.domain.specs:GenerateSpec",
}
