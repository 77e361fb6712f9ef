"""What only a new process can show: imports, pickles, limits and interruption."""

import os
import pickle
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

import sklearn_smallsample as small

from .estimators import ESTIMATORS

PRELUDE = "import sys, pickle, numpy as np, sklearn_smallsample as small\n"
posix_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def python(code, **options):
    return subprocess.check_output([sys.executable, "-c", PRELUDE + code], **options)


def test_import_is_light():
    assert not python(
        "print(*{'numba', 'matplotlib', 'polars'} & set(sys.modules))"
    ).strip()


def test_numerics_do_not_import_scikit_learn():
    sources = list((Path(small.__file__).parent / "_numerics").rglob("*.py"))
    assert sources
    assert not [path for path in sources if "sklearn" in path.read_text()]


def test_pickles_answer_in_a_new_process_without_a_compiler(data):
    X, y = data
    models = [clone(estimator).fit(X, y) for estimator in ESTIMATORS]
    code = """
sys.modules["numba"] = None
models, X = pickle.load(sys.stdin.buffer)
answers = [m.predict(X) if hasattr(m, "predict") else m.transform(X) for m in models]
pickle.dump(answers, sys.stdout.buffer)
"""
    answers = pickle.loads(python(code, input=pickle.dumps((models, X))))
    for model, found in zip(models, answers, strict=True):
        assert_allclose(found, model.predict(X) if hasattr(model, "predict") else X)


@posix_only
def test_nowhere_to_cache(tmp_path):
    # Files in the place of the cache folders stop even a superuser from writing.
    package = tmp_path / "sklearn_smallsample"
    shutil.copytree(
        Path(small.__file__).parent, package, ignore=lambda *_: ["__pycache__"]
    )
    (blocker := package / "_numerics" / "__pycache__").touch()
    environment = {
        "HOME": str(blocker),
        "PYTHONPATH": str(tmp_path),
        "PATH": os.defpath,
    }
    code = "print(small.supersmooth([1, 2, 3], [2, 4, 6])[1].round(6), small.__file__)"
    found = python(code, env=environment, cwd=tmp_path, text=True)
    assert found.startswith(f"[2. 4. 6.] {package}")


@posix_only
def test_limits_refuse_under_a_memory_cap():
    code = """
import resource
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**29,) * 2)
for model, shape in [
    (small.LSSVR(), (10**6, 3)),
    (small.KPCAImputer(), (10**6, 3)),
    (small.KPCAImputer(), (20, 10**4)),
    (small.SmallSampleRegressor(), (10**6, 3)),
    (small.SmallSampleRegressor(), (20, 10**4)),
    (small.PSOSearchCV(small.LSSVR(gamma=1), {"C": [1, 2]}), (10**5, 3)),
]:
    try:
        model.fit(np.ones(shape), np.ones(shape[0]))
    except ValueError as error:
        print("takes at most" in str(error))
"""
    assert python(code, text=True).split() == ["True"] * 6


@posix_only
@pytest.mark.parametrize(
    "model",
    [
        "SGDLinearRegressor(max_iter=10**9, tol=None)",
        "ProjectionPursuitRegressor(n_terms=200, tol=0, max_iter=10**6)",
        "PSOSearchCV(small.LSSVR(), {'C': uniform()}, n_iter=10**6, patience=None)",
        "KPCAImputer(method='increments')",
    ],
)
def test_ctrl_c_stops_a_long_fit(model):
    code = f"""
import signal
from scipy.stats import uniform
signal.signal(signal.SIGINT, signal.default_int_handler)
X = np.random.default_rng(0).random((2000, 300))
for warm in small.SGDLinearRegressor(), small.ProjectionPursuitRegressor():
    warm.fit(X[:30, :2], X[:30, 2])
print(flush=True)
small.{model}.fit(X[:, 1:], X[:, 0])
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", PRELUDE + code], **pipes) as process:
        try:
            process.stdout.readline()
            time.sleep(1.5)
            process.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in process.communicate(timeout=60)[1]
        finally:
            process.kill()
