"""Run the docstring examples of every public name, in an installed package."""

import doctest
import sys

import sklearn_smallsample

runner = doctest.DocTestRunner()
for name in sklearn_smallsample.__all__:
    for example in doctest.DocTestFinder().find(getattr(sklearn_smallsample, name)):
        runner.run(example)
print(f"{runner.tries} example lines ran in {sklearn_smallsample.__path__[0]}")
sys.exit(runner.failures or not runner.tries)
