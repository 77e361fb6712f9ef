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

from .estimators import ESTIMATORS, target

PRELUDE = "import sys, pickle, numpy as np, sklearn_smallsample as small\n"
posix_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def python(code, **options):
    return subprocess.check_output([sys.executable, "-c", PRELUDE + code], **options)


def test_import_is_light():
    assert not python(
        "print(*{'numba', 'matplotlib', 'polars'} & set(sys.modules))"
    ).strip()


def test_pickles_answer_in_a_new_process(data):
    X, y = data
    models = [clone(estimator).fit(X, target(estimator, y)) for estimator in ESTIMATORS]
    code = """
models, X = pickle.load(sys.stdin.buffer)
answers = [m.predict(X) if hasattr(m, "predict") else m.transform(X) for m in models]
pickle.dump(answers, sys.stdout.buffer)
"""
    answers = pickle.loads(python(code, input=pickle.dumps((models, X))))
    for model, found in zip(models, answers, strict=True):
        assert_allclose(found, model.predict(X) if hasattr(model, "predict") else X)


@pytest.fixture
def package(tmp_path):
    """A copy of the package, with nothing compiled."""
    source, copy = Path(small.__file__).parent, tmp_path / "sklearn_smallsample"
    return shutil.copytree(source, copy, ignore=lambda *_: ["__pycache__"])


def test_compiled_code_follows_its_sources_and_survives_damage(package):
    model = "small.SymmetricPercentLinear(p=1).fit([[0]] * 3, [1, 2, 9])"
    code = f"print({model}.loss_curve_[-1])"

    def loss():
        return float(python(code, cwd=package.parent))

    before = loss()
    indexes = list(package.rglob("*.nbi"))
    assert indexes
    for index in indexes:
        index.write_bytes(b"")
    assert loss() == before
    assert all(index.stat().st_size for index in indexes if "newton" in index.name)
    other_file = package / "_linear" / "percent_loss.py"
    source = other_file.read_text()
    other_file.write_text(
        source.replace("(prediction - y) /", "(prediction - y) / 2 /")
    )
    assert loss() == pytest.approx(before / 2, rel=0.01)


@posix_only
def test_nowhere_to_cache(package, tmp_path):
    # Files in the place of the cache folders stop even a superuser from writing.
    (blocker := package / "_pursuit" / "__pycache__").touch()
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


def test_blas_threads_are_limited_and_come_back():
    code = """
import itertools, threading
from threadpoolctl import threadpool_info, threadpool_limits
from sklearn_smallsample._core.threads import blas_threads

def counts():
    return {i["num_threads"] for i in threadpool_info() if i["user_api"] == "blas"}

def overlap(context, is_first):
    is_first or meet()
    with context():
        is_first and meet()
        meet()
        is_first or meet()
    is_first and meet()

threadpool_limits(2, "blas")
with blas_threads():
    print(*counts())
meet = threading.Barrier(2, timeout=30).wait
for limit, is_first in itertools.product([1, 3], [True, False]):
    both = blas_threads, lambda: threadpool_limits(limit, "blas")
    for here, there in both, both[::-1]:
        thread = threading.Thread(target=overlap, args=(there, not is_first))
        thread.start()
        overlap(here, is_first)
        thread.join()
        print(*counts())
"""
    assert python(code, text=True).split() == ["1"] + ["2"] * 8
