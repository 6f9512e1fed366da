"""A discrete-event simulator of edge computing. Importing it registers its Gymnasium environments."""

import gymnasium

from ._library import BadInput, MecsimError, SloUnmet, get_version, include_folder
from .agents import Agent, Network, load_agent
from .control import Control, Instance, Server, Service
from .decisions import (
    REJECT,
    WAIT,
    Answer,
    Assignment,
    Decision,
    Edge,
    Feedback,
    Job,
    Node,
    Part,
    Plan,
    Reject,
    Run,
    Task,
    WaitUntil,
)
from .environments import OffloadEnv, OffloadVectorEnv, Payment, ScheduleEnv, ScheduleVectorEnv
from .games import GamePolicy, offload_policy, schedule_policy
from .metrics import JobRecord
from .optimization import Optimum, optimize
from .results import Results
from .simulation import Simulation, Snapshot
from .studies import check, run, train

__version__ = get_version()
__all__ = [
    "REJECT",
    "WAIT",
    "Agent",
    "Answer",
    "Assignment",
    "BadInput",
    "Control",
    "Decision",
    "Edge",
    "Feedback",
    "GamePolicy",
    "Instance",
    "Job",
    "JobRecord",
    "MecsimError",
    "Network",
    "Node",
    "OffloadEnv",
    "OffloadVectorEnv",
    "Optimum",
    "Part",
    "Payment",
    "Plan",
    "Reject",
    "Results",
    "Run",
    "ScheduleEnv",
    "ScheduleVectorEnv",
    "Server",
    "Service",
    "Simulation",
    "SloUnmet",
    "Snapshot",
    "Task",
    "WaitUntil",
    "check",
    "include_folder",
    "load_agent",
    "offload_policy",
    "optimize",
    "run",
    "schedule_policy",
    "train",
]

for _name in ("Offload", "Schedule"):
    gymnasium.register(f"mecsim/{_name}-v0", f"mecsim:{_name}Env", vector_entry_point=f"mecsim:{_name}VectorEnv")
