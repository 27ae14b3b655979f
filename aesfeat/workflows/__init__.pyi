"""The public workflows. `__init__.py` reads this list."""

from .inputs import Inputs as Inputs
from .marking import anchors as anchors
from .marking import explain as explain
from .marking import feedback as feedback
from .runs import Run as Run
from .runs import ablate as ablate
from .runs import demo as demo
from .runs import report as report
from .runs import score as score
from .runs import train as train
from .tools import cache as cache
from .tools import components as components
from .tools import doctor as doctor
from .tools import extract as extract
from .tools import inspect as inspect
from .tools import render as render
from .tools import topics as topics
