rule fetch:
    """Download the corpora, models and tools, so that the other rules run with no network."""
    log:
        layout.log("fetch"),
    localrule: True
    run:
        from gecrank.pipeline.fetching import fetch

        fetch(experiment)
