"""A report's plots as files, and the figures that compare the pace of learning."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from tenure.scripts.pages.sweep import pace

COIN = "env.id=user_envs:Coin-v0 agent.state.places=32 steps=300 log_every=50"
OPENINGS = {"pdf": b"%PDF", "svg": b"<?xml", "png": b"\x89PNG"}


@pytest.mark.parametrize("format", OPENINGS)
def test_each_curve_of_a_comparison_is_written_beside_its_data(tenure, format):
    tenure(f"train -m {COIN} agent.planning.backups=0,4 seed=0,1 out=sweep")
    tenure(f"report run=sweep figures=paper format={format} threshold=100")
    [plot], [table] = Path("paper").glob(f"*.{format}"), Path("paper").glob("*comparison*.csv")
    assert plot.read_bytes().startswith(OPENINGS[format])
    points, rows = pd.read_csv(plot.with_suffix(".csv")), pd.read_csv(table)
    assert points["line"].nunique() == len(rows) == 2 and points["step"].max() == 300
    assert rows["area"].between(rows["area_low"], rows["area_high"]).all() and rows["area"].between(0, 7).all()
    assert (rows["steps"] == np.inf).all() and "never" in Path("sweep/report.html").read_text()


def test_every_image_of_a_run_is_written(tenure):
    tenure("train env=frozen_lake steps=600 log_every=200 out=run")
    tenure("report run=run figures=paper format=png")
    plots = sorted(Path("paper").glob("*.png"))
    assert len(plots) == Path("run/report.html").read_text().count("<img")
    assert all(Image.open(plot).width > 1000 and len(pd.read_csv(plot.with_suffix(".csv"))) for plot in plots)


def test_the_report_shows_each_symbol_of_a_picture(tenure, runs):
    tenure("train env.id=SpotTheShape-v0 steps=30 out=run")
    tenure("report run=run")
    assert Path("run/report.html").read_text().count('alt="symbol') == 4  # the background, and three shapes


def test_the_pace_by_hand():
    row = pace(np.array([10, 20, 30]), np.array([[0, 0], [1, 0], [1, 1.0]]), threshold=0.5)
    assert (row["area"], row["steps"], row["steps_interval"], row["reached"]) == (0.5, 25, [20, 30], 2)
