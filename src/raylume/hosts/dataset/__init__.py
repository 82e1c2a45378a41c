"""Many models, each drawn from many sides into a folder that NeRF tools read."""

from raylume.hosts.dataset.making import Outcome, make_dataset
from raylume.hosts.dataset.naming import models_in
from raylume.hosts.dataset.views import Views

__all__ = ["Outcome", "Views", "make_dataset", "models_in"]
