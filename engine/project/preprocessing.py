"""Which preprocessing a project's pictures get. Every command and panel asks here."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from ruyi.engine.detection.usual_input import with_usual_input
from ruyi.engine.formats.inputs import Preprocessing
from ruyi.engine.formats.inputs.conventions import choose_preprocessing
from ruyi.engine.graph import Model
from ruyi.engine.project import Project
from ruyi.engine.project.decoder import decoder_of
from ruyi.engine.support.errors import RuyiError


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
