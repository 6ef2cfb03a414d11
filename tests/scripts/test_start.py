"""What a command refuses before it has loaded torch."""

from pathlib import Path

MISTAKES = {
    "train stepz=1": "stepz",
    "train agent.objective=total": "episodic",
    "train env.id=CartPol-v1": "CartPole",
    "train env.id=user_envs:Con-v0": "Coin",
    "train env.id=user_envs:Coin-v0 env.kwargs.mishapp=1": "mishapp",
    "train env=door_key env.kwargs.sise=5": "sise",
    "train init=nowhere": "nowhere",
    "train out=user_envs.py/run": "user_envs.py",
    "train out=run": "resume=true",
    "eval run=nowhere": "nowhere",
    "eval run=run step=5": "step_5",
    "eval run=run out=run": "is a folder",
    "report run=nowhere": "nowhere",
    "bench tasks=[dor_key]": "door_key",
    "watch csv=nowhere.csv": "nowhere.csv",
    "watch csv=stream.csv reward=payd": "paid",
}
PROGRAM = """
import importlib, os, sys
for line in {lines}:
    sys.argv, os.environ["HYDRA_FULL_ERROR"] = line.split(), "0"
    try:
        importlib.import_module("tenure.scripts." + sys.argv[0]).main()
    except SystemExit as exit:
        print(exit.code, "torch" in sys.modules or "numba" in sys.modules)
"""


def test_a_mistyped_setting_id_or_path_is_refused_before_torch_loads(shell):
    Path("run/checkpoints").mkdir(parents=True)
    Path("run/checkpoints/last.pt").touch()
    Path("stream.csv").write_text("seen,paid\n0,1\n1,0\n")
    Path("mistakes.py").write_text(PROGRAM.format(lines=list(MISTAKES)))
    outcome = shell("python mistakes.py")
    assert dict(zip(MISTAKES, outcome.out.splitlines(), strict=True)) == dict.fromkeys(MISTAKES, "1 False")
    errors = [line for line in outcome.err.splitlines() if line.startswith("error: ")]
    for named, line in zip(MISTAKES.values(), errors, strict=True):
        assert named in line
