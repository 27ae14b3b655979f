"""The public API. `__init__.py` reads this list."""

from .corpora.corpus import Corpus as Corpus
from .corpora.corpus import Essay as Essay
from .corpora.corpus import Prompt as Prompt
from .corpora.read import read_corpus as read_corpus
from .corpora.read import with_ratings as with_ratings
from .corpora.scale import Scale as Scale
from .evaluation.ablation import ablate as ablate
from .evaluation.anchors import choose_anchors as choose_anchors
from .evaluation.compare import compare as compare
from .evaluation.explain import explain as explain
from .evaluation.metrics import metrics as metrics
from .evaluation.predictions import read_predictions as read_predictions
from .evaluation.protocols import evaluate as evaluate
from .evaluation.protocols import score as score
from .evaluation.results import Results as Results
from .featurizers.base import Batch as Batch
from .featurizers.base import Block as Block
from .featurizers.base import Featurizer as Featurizer
from .featurizers.builtin.rated_topics import write_topics as write_topics
from .featurizers.checks import check_featurizer as check_featurizer
from .featurizers.encoder_vector import EncoderVector as EncoderVector
from .featurizers.extract import extract as extract
from .featurizers.extract import featurize as featurize
from .featurizers.prompt_match import PromptMatch as PromptMatch
from .featurizers.transformer import EssayFeatures as EssayFeatures
from .models.base import Examples as Examples
from .models.base import Fit as Fit
from .models.base import Scorer as Scorer
from .models.base import Task as Task
from .models.model import Model as Model
from .models.model import load_model as load_model
from .models.recipe import Recipe as Recipe
from .models.scores import Flag as Flag
from .models.scores import Score as Score
from .models.training import train as train
from .outputs.ablation import write_ablation as write_ablation
from .outputs.explanations import write_explanations as write_explanations
from .outputs.review import with_overrides as with_overrides
from .outputs.run_files import write_results as write_results
from .outputs.sheets import write_anchor_sheet as write_anchor_sheet
from .support.messages import AesfeatError as AesfeatError
from .support.settings import Settings as Settings
from .support.workspace import Workspace as Workspace
from .text.keywords.file import write_keywords as write_keywords

__version__: str
