"""Settings for every test."""

import os

import pytest

# Two workers share the cores, and there may be no screen. Set before numpy or torch is imported.
for name, value in {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "SDL_VIDEODRIVER": "dummy"}.items():
    os.environ.setdefault(name, value)
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # some tests import onnxruntime themselves


def _fail_if_skipped_in_ci(report):
    """On a laptop a missing browser is a reason to skip. In CI it would hide a test for good."""
    if report.skipped and os.environ.get("CI", "").lower() == "true":
        report.outcome, report.longrepr = "failed", f"No test may be skipped when CI=true: {report.longrepr}"
        vars(report).pop("wasxfail", None)
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _fail_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _fail_if_skipped_in_ci((yield))
