"""Sphinx settings."""

import sklearn_smallsample

project = "sklearn-smallsample"
release = sklearn_smallsample.__version__
extensions = [
    "myst_parser",
    "numpydoc",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx_gallery.gen_gallery",
]
exclude_patterns = ["_build", "_templates", "examples"]
templates_path = ["_templates"]
html_theme = "furo"
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
autodoc_typehints = "none"
autodoc_default_options = {"members": True}
numpydoc_show_class_members = False
sphinx_gallery_conf = {
    "examples_dirs": "examples",
    "gallery_dirs": "gallery",
    "capture_repr": (),
    "download_all_examples": False,
    "write_computation_times": False,
}


def _skip(app, what, name, member, skip, options):
    """Leave out generated routing methods, and properties listed as attributes."""
    return True if name.endswith(("_request", "_")) else None


def setup(app):
    app.connect("autodoc-skip-member", _skip)
