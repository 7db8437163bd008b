from .api.check import check as check
from .api.info import info as info
from .api.load import load as load
from .api.predict import predict as predict
from .api.train import train as train
from .tables.options import TableOptions as TableOptions
from .tables.questions import AmbiguousError as AmbiguousError
from .tables.read_dataset import read_dataset as read_dataset
