"""`.rwk`: a model mapped for NNIE. The schema is `resources/schemas/rwk.fbs`."""

from ruyi.engine.formats.package.deployment import Deployment, deployment_of
from ruyi.engine.formats.package.rwk import read_package, write_package

__all__ = ["Deployment", "deployment_of", "read_package", "write_package"]
