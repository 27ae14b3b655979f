"""What goes back to a class: the rubric's total, the teacher's own words, and the pages."""

from aesfeat.corpora.rubric import Rubric as Rubric
from aesfeat.corpora.rubric.bands import Band as Band
from aesfeat.corpora.rubric.criteria import Criterion as Criterion
from aesfeat.corpora.rubric.criteria import Level as Level
from aesfeat.corpora.rubric.read import read_rubric as read_rubric
from aesfeat.outputs.feedback import Handouts as Handouts
from aesfeat.outputs.spans import shared_spans as shared_spans
from aesfeat.outputs.totals import Total as Total
from aesfeat.outputs.totals import total_of as total_of
from aesfeat.outputs.totals import totalled as totalled
from aesfeat.remarks.edits import Editable as Editable
from aesfeat.remarks.edits import editable as editable
from aesfeat.remarks.edits import edited as edited
from aesfeat.remarks.edits import own_key as own_key
from aesfeat.remarks.revision import Revision as Revision
from aesfeat.remarks.revision import compare_drafts as compare_drafts
