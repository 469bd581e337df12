"""Which preprocessing a project's pictures get. Every command and panel asks here."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ruyi.engine.detection.usual_input import with_usual_input
from ruyi.engine.formats.inputs import Preprocessing
from ruyi.engine.formats.inputs.conventions import choose_preprocessing
from ruyi.engine.graph import Model
from ruyi.engine.project import Project
from ruyi.engine.project.decoder import decoder_of
from ruyi.engine.support.errors import Doubt, Problem, RuyiError
from ruyi.engine.support.phrases import phrase

_ALIKE = 0.01
"""1/255 and 1/256 are."""


def preprocessing_of(project: Project, models: Sequence[Model]) -> Preprocessing:
    """The first that tells: the user, a `.cfg`, what a model records, the detector's family, the format's custom.

    The reference is the first of `models`.
    """
    given = project.image
    if project.config is not None and not (given.mean or given.scale):
        from ruyi.engine.mapper.nnie.configured import open_config

        stated = open_config(project.config).preprocessing
        return replace(stated, order=given.order or stated.order, resize=given.resize or stated.resize)
    chosen = choose_preprocessing(models, given)
    try:
        decoder = None if project.config else decoder_of(project, models[0])
    except RuyiError as error:  # It is reported where boxes are asked for.
        logging.getLogger(__name__).info("the decoder has no say in the preprocessing: %s", error)
        return chosen
    return with_usual_input(chosen, models, decoder, given)


def other_than_configured(project: Project) -> Iterator[Problem]:
    """A package takes its preprocessing from its `.cfg` alone."""
    given = project.image
    if project.config is None or not (given.mean or given.scale or given.order):
        return
    from ruyi.engine.mapper.nnie.configured import open_config

    stated = open_config(project.config).preprocessing
    pairs = (given.mean, stated.mean), (given.scale, stated.scale)
    differs = any(one and not np.allclose(np.resize(one, 3), np.resize(other, 3), rtol=_ALIKE) for one, other in pairs)
    if differs or given.order not in {None, stated.order}:
        message = phrase("the package follows its .cfg, and not the mean, scale or order given beside it")
        yield Doubt("warning", message, phrase("Change them in the file."), project.config)
