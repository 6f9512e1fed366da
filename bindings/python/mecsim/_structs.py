"""The structs of mecsim.h. Those that are read at each decision are `struct` formats, which unpack faster."""

from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_int,
    c_int32,
    c_int64,
    c_size_t,
    c_uint8,
    c_uint64,
    c_void_p,
)
from struct import Struct

ABI_VERSION = 2
OK, FAILURE, BAD_INPUT, INTERRUPTED = range(4)
SLO_UNMET = 4
OFFLOAD, SCHEDULE, RAW = range(3)
ONE_AGENT, AGENT_PER_DEVICE, AGENT_PER_CELL = range(3)

# `x` skips the reserved bytes when unpacking, and zeroes them when packing.
TASK = Struct("q4i7dPP3i?P3i60x")
EDGE = Struct("iid16x")
JOB = Struct("PPiiN")
NODE = Struct("4i??10diidPi3d?7x2i3d?55x")
DECISION = Struct("qdPiPii16xPN3P")
PART = Struct("i5d32x")
ANSWER = Struct("?i" + 3 * PART.format + "d?Pq40x")
FEEDBACK = Struct("q3diiq4i6d48x")
SERVER = Struct("5i?6diiP48x")
SERVICE = Struct("iq4dP40x")
INSTANCE = Struct("3i??di36x")

StringArray = POINTER(c_char_p)
ProgressCallback = CFUNCTYPE(c_bool, c_void_p, c_void_p)
WarningCallback = CFUNCTYPE(None, c_void_p, c_char_p)
BeginCallback = CFUNCTYPE(c_int, c_void_p)
DecideCallback = CFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p)
ActCallback = CFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p, c_void_p)
FeedbackCallback = CFUNCTYPE(c_int, c_void_p, c_void_p)
ControlCallback = CFUNCTYPE(c_int, c_void_p, c_void_p)


class Error(Structure):
    _fields_ = (("message", c_char * 1024), ("reserved", c_uint64 * 8))


class Nodes(Structure):
    _fields_ = (("items", c_void_p), ("count", c_int32), ("unusable_count", c_int32), ("reserved", c_uint64 * 2))


NodesFor = CFUNCTYPE(Nodes, c_void_p, c_int32)
JobFor = CFUNCTYPE(c_void_p, c_void_p, c_int32)
RunTimeFor = CFUNCTYPE(c_double, c_void_p, c_int32, c_int32, c_int32)
TransferTimeFor = CFUNCTYPE(c_double, c_void_p, c_int32, c_int32, c_int32, c_double)


class Control(Structure):
    _fields_ = (
        ("now_s", c_double),
        ("interval_s", c_double),
        ("servers", c_void_p),
        ("services", c_void_p),
        ("instances", c_void_p),
        ("server_count", c_int32),
        ("service_count", c_int32),
        ("instance_count", c_int32),
        ("pending_count", c_int32),
        ("simulation", c_int32),
        ("start_instance", CFUNCTYPE(c_int, c_void_p, c_int32, c_int32)),
        ("stop_instance", CFUNCTYPE(c_int, c_void_p, c_int32, c_int32)),
        ("start_server", CFUNCTYPE(c_int, c_void_p, c_int32)),
        ("stop_server", CFUNCTYPE(c_int, c_void_p, c_int32)),
        ("cold_start_s_for", CFUNCTYPE(c_double, c_void_p, c_int32, c_int32)),
        ("error", Error),
        ("struct_size", c_size_t),
    )


class Game(Structure):
    _fields_ = (
        ("kind", c_int),
        ("picks_tier", c_bool),
        ("reachable_edge", c_bool),
        ("window", c_int32),
        ("allocation", c_uint64),
        ("provides_decisions", c_bool),
        ("padding", c_uint8 * 7),
        ("reserved", c_uint64 * 12),
    )


class GameShape(Structure):
    _fields_ = (
        ("observation_size", c_int32),
        ("mask_size", c_int32),
        ("action_size", c_int32),
        ("features", StringArray),
        ("task_unit_s", c_double),
        ("job_unit_s", c_double),
        ("allocation_size", c_int64),
        ("reserved", c_uint64 * 10),
    )


class Player(Structure):
    _fields_ = (
        ("context", c_void_p),
        ("state", c_void_p),
        ("label", c_char_p),
        ("seed", c_uint64),
        ("replication", c_int32),
        ("episode", c_int32),
        ("parameter_names", StringArray),
        ("parameter_values", StringArray),
        ("parameter_count", c_int32),
        ("shape", GameShape),
        ("error", Error),
        ("struct_size", c_size_t),
        ("decision", c_void_p),
    )


class Policy(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("context", c_void_p),
        ("concurrent", c_bool),
        ("nearest_only", c_bool),
        ("begin_run", BeginCallback),
        ("begin_episode", BeginCallback),
        ("decide", DecideCallback),
        ("act", ActCallback),
        ("game", Game),
        ("feedback", FeedbackCallback),
        ("end_run", c_void_p),
        ("control", ControlCallback),
        ("scales_servers", c_bool),
        ("padding", c_uint8 * 7),
        ("reserved", c_uint64 * 21),
    )


class Scenario(Structure):
    _fields_ = (
        ("path", c_char_p),
        ("text", c_char_p),
        ("overrides", StringArray),
        ("override_count", c_int32),
        ("policies", StringArray),
        ("policy_count", c_int32),
        ("own_policies", POINTER(Policy)),
        ("own_policy_count", c_int32),
        ("reserved", c_uint64 * 16),
    )


class Callbacks(Structure):
    _fields_ = (
        ("context", c_void_p),
        ("progress", ProgressCallback),
        ("warning", WarningCallback),
        ("reserved", c_uint64 * 9),
    )


class RunOptions(Structure):
    _fields_ = (
        ("output", c_char_p),
        ("log", c_int),
        ("threads", c_int32),
        ("resume", c_bool),
        ("pcap", c_char_p),
        ("cluster", c_void_p),
        ("callbacks", Callbacks),
        ("require_slo", c_bool),
        ("padding", c_uint8 * 7),
        ("reserved", c_uint64 * 22),
    )


class SearchOptions(Structure):
    _fields_ = (
        ("minimize", c_int),
        ("max_runs", c_int32),
        ("format", c_int),
        ("width", c_int32),
        ("reserved", c_uint64 * 14),
    )


class Outcome(Structure):
    _fields_ = (
        ("study_id", c_int64),
        ("runs", c_int32),
        ("done", c_int32),
        ("failed", c_int32),
        ("reserved", c_uint64 * 13),
    )


class EnvOptions(Structure):
    _fields_ = (
        ("game", Game),
        ("count", c_int32),
        ("max_steps", c_int64),
        ("agents", c_int),
        ("simultaneous", c_bool),
        ("nearest_only", c_bool),
        ("snapshots", c_bool),
        ("scales_servers", c_bool),
        ("control", ControlCallback),
        ("context", c_void_p),
        ("threads", c_int64),
        ("reserved", c_uint64 * 10),
    )


class Env(Structure):
    _fields_ = (
        ("count", c_int32),
        ("shape", GameShape),
        ("scenario_seed", c_uint64),
        ("actions", c_void_p),
        ("observations", c_void_p),
        ("masks", c_void_p),
        ("decision_ids", c_void_p),
        ("rewards", c_void_p),
        ("terminated", c_void_p),
        ("truncated", c_void_p),
        ("first_feedback", c_void_p),
        ("feedback", c_void_p),
        ("struct_size", c_size_t),
        ("answers", c_void_p),
        ("decisions", c_void_p),
        ("agent_count", c_int32),
        ("state_size", c_int32),
        ("task_indices", c_void_p),
        ("agent_rewards", c_void_p),
        ("times_s", c_void_p),
        ("has_controller_agent", c_bool),
        ("has_random_speeds", c_bool),
    )


class Snapshot(Structure):
    _fields_ = (("index", c_int32), ("size_bytes", c_size_t), ("struct_size", c_size_t))


class Draws(Structure):
    _fields_ = (
        ("seed", c_uint64),
        ("episode", c_int64),
        ("replication", c_int32),
        ("evaluation", c_bool),
        ("reserved", c_uint64 * 9),
    )


class CompareOptions(Structure):
    _fields_ = (
        ("studies", POINTER(c_int64)),
        ("study_count", c_int32),
        ("baseline", c_char_p),
        ("format", c_int),
        ("width", c_int32),
        ("omit_warnings", c_bool),
        ("reserved", c_uint64 * 11),
    )


class TraceOptions(Structure):
    _fields_ = (
        ("output", c_char_p),
        ("from", c_char_p),
        ("to", c_char_p),
        ("episode", c_int32),
        ("padding", c_uint8 * 4),
        ("reserved", c_uint64 * 12),
    )


class ReportOptions(Structure):
    _fields_ = (("output", c_char_p), ("study", c_int64), ("baseline", c_char_p), ("reserved", c_uint64 * 13))
