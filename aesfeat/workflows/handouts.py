"""What goes back to a class: the rubric's total, the teacher's own words, and the pages."""

from aesfeat.corpora.rubric import Rubric as Rubric
from aesfeat.corpora.rubric.bands import Band as Band
from aesfeat.corpora.rubric.criteria import Criterion as Criterion
from aesfeat.corpora.rubric.criteria import Level as Level
from aesfeat.corpora.rubric.read import read_rubric as read_rubric
from aesfeat.outputs.totals import Total as Total
from aesfeat.outputs.totals import total_of as total_of
from aesfeat.outputs.totals import totalled as totalled
