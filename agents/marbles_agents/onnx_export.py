"""Writing a trained network as ONNX."""

import os
from contextlib import suppress

from marbles_envs import InputError, Rules, load_rules
from marbles_envs.rules import RulesLike
from marbles_envs.util.errors import blame, show
from marbles_envs.util.writing import write_atomically

from .agent import Agent
from .export.onnx_files import from_extra, onnxruntime, open_model
from .kinds import KINDS, is_onnx
from .spec import AgentSpec, parse_agent
from .weights import read_bytes, read_metadata


def load_for_export(spec: AgentSpec, rules: RulesLike | None) -> Agent:
    """Under these rules, or else those of its file, or else tock."""
    own = load_rules("tock")
    for file in spec.files:
        with suppress(InputError):  # loading will say what is wrong with it
            about = open_model(read_bytes(file))[1] if is_onnx(file) else read_metadata(file)
            own = load_rules(about.get("rules", own))
    return spec.load(own if rules is None else load_rules(rules))


def export_onnx(
    agent: Agent | str | os.PathLike[str], path: str | os.PathLike[str], rules: RulesLike | None = None
) -> Rules:
    """Write a trained network to `path`, and return the rules that it was trained for.

    Args:
        agent: `master`, `champion`, a run's folder, a file of weights, or a loaded agent, even of your own network.
        path: the file to write, whose name ends in `.onnx`. A policy's is first compared with it on 200 positions.
        rules: picks the master or the champion. A file knows its own, and is refused if it does not fit these.
    """
    if not is_onnx(path):
        problem = "the name must end in .onnx, which is how an agent's spelling tells the kind of file"
        raise InputError(f"{path}: {problem}. For a folder that JavaScript can use, add --web")
    from_extra("onnx")
    onnxruntime()
    wanted = None if rules is None else load_rules(rules)
    if not isinstance(agent, Agent):
        agent = load_for_export(parse_agent(agent), wanted)
    kind = KINDS.get(agent.kind or "")
    if kind is None or kind.export is None or is_onnx(agent.name):
        problem = "is an ONNX file already" if is_onnx(agent.name) else "is not a trained policy that ONNX can hold"
        raise InputError(
            f"{show(agent.name)} {problem}. Export master, champion, a run's folder or a .safetensors file"
        )
    if kind.check_fit and wanted not in (None, agent.rules):
        with blame(agent.name):
            kind.check_fit(agent, wanted)
    model = kind.export(agent)
    trained = load_rules(open_model(model)[1]["rules"])
    write_atomically(path, model)
    return trained
