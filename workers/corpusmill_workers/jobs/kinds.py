"""Each kind of job, and where its spec is defined."""

KINDS = {
    "translate": "corpusmill_workers.translate.spec:TranslateSpec",
}
