"""An independent implementation of docs/model.md in exact rational arithmetic. It shares no code with sim/.

All rates are constant between consecutive events. Each step recomputes them and advances to the next event.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from fractions import Fraction
from math import inf

NANOSECOND = Fraction(1, 10**9)
CLOUD = "cloud"


@dataclass(eq=False)
class Node:
    name: str
    tier: str
    location: object  # a cell index, or CLOUD
    speed: Fraction
    cores: int = 1
    sharing: str = "fifo"
    queue_limit: float = inf
    joules_per_bit: Fraction = 0
    joules_per_cycle: Fraction = 0
    capacitance: Fraction = 0
    idle_power: Fraction = 0
    busy_power: Fraction = 0
    battery: float = inf
    is_preemptive: bool = False


@dataclass(eq=False)
class Channel:
    """One direction of a link."""

    link: str
    direction: str
    rate: Fraction
    latency: Fraction
    sharing: str
    joules_per_bit: Fraction


@dataclass(eq=False)
class Task:
    name: str
    work: Fraction
    size: Fraction = 0
    result: Fraction = 0
    pin: Node = None
    predecessor_bits: dict = field(default_factory=dict)  # maps predecessor names to bits


@dataclass(eq=False)
class Job:
    index: int
    source: Node  # None for the controller
    arrival: Fraction
    tasks: list
    deadline: float = inf
    drops_at_deadline: bool = False
    priority: int = 0
    status: str = None
    end: Fraction = None
    energy: Fraction = 0
    parts: dict = field(default_factory=dict)  # by task name, for placed tasks

    @property
    def absolute_deadline(self):
        return self.arrival + self.deadline + NANOSECOND


@dataclass(eq=False)
class Part:
    job: Job
    task: Task
    node: Node
    share: Fraction
    remaining_cycles: Fraction
    backlog: Fraction
    cpu_share: Fraction = 0  # 0 for none
    speed_fraction: Fraction = 1  # of its node's speed
    is_suspended: bool = False
    queued: Fraction = None
    start: Fraction = None
    finish: Fraction = None
    returned: Fraction = None

    @property
    def speed(self):
        return self.speed_fraction * self.node.speed

    @property
    def sort_key(self):
        return self.job.index, self.job.tasks.index(self.task)


@dataclass(eq=False)
class Transfer:
    part: Part
    endpoints: tuple
    route: list
    remaining_bits: Fraction
    arrival: float = inf


class Network:
    """`channels` maps a pair of locations to its channel. A cell's devices are at the location ("radio", cell)."""

    def __init__(self, channels):
        self.channels = channels

    def find_mec_routes(self, start):
        """Returns the route from cell `start` to each cell reachable over MEC links, nearest first."""
        routes, frontier = {start: []}, [start]
        while frontier:
            steps = [(b, a) for a, b in self.channels if a in frontier and isinstance(b, int) and b not in routes]
            routes |= {b: [*routes[a], self.channels[a, b]] for b, a in sorted(steps)}
            frontier = [b for b, _ in steps]
        return routes

    def find_wired_route(self, a, b):
        if a == b:
            return []
        if CLOUD in (a, b):
            cell = a if b == CLOUD else b
            gateway = next(
                (candidate for candidate in self.find_mec_routes(cell) if (candidate, CLOUD) in self.channels), None
            )
            if gateway is None:
                return None
            if b == CLOUD:
                return [*self.find_wired_route(a, gateway), self.channels[gateway, CLOUD]]
            return [self.channels[CLOUD, gateway], *self.find_wired_route(gateway, b)]
        if b in (routes := self.find_mec_routes(a)):
            return routes[b]
        up, down = self.find_wired_route(a, CLOUD), self.find_wired_route(CLOUD, b)
        return None if None in (up, down) else up + down

    def find_route(self, a, b):
        """Returns the channels from node `a` to node `b`, or None if there is no route. The controller is None."""
        if a is b or None in (a, b):
            return []
        middle = self.find_wired_route(a.location, b.location)
        if middle is None:
            return None
        up = [self.channels[("radio", a.location), a.location]] if a.tier == "local" else []
        down = [self.channels[b.location, ("radio", b.location)]] if b.tier == "local" else []
        return up + middle + down


def compute_max_min_rates(transfers):
    """Progressive filling: all rates increase equally, and each is fixed when a channel on its route saturates."""
    rates, unconstrained = {}, list(transfers)

    def compute_fair_share(channel):
        if channel.sharing == "none":
            return channel.rate
        allocated_rate = sum(rate for transfer, rate in rates.items() if channel in transfer.route)
        return (channel.rate - allocated_rate) / sum(channel in transfer.route for transfer in unconstrained)

    while unconstrained:
        bottleneck = min((channel for transfer in unconstrained for channel in transfer.route), key=compute_fair_share)
        rates |= dict.fromkeys(
            (transfer for transfer in unconstrained if bottleneck in transfer.route), compute_fair_share(bottleneck)
        )
        unconstrained = [transfer for transfer in unconstrained if transfer not in rates]
    return rates


class Simulation:
    """One episode under a dispatcher: `place_task(simulation, job, task)` returns (node, share) pairs, each of which
    may be followed by a CPU share and a fraction of the node's speed.

    `faults` lists (node, start time, end time). The totals are keyed by node or channel, and exclude the warm-up.
    """

    def __init__(self, nodes, network, jobs, faults, place_task, *, duration, warmup=0, stop=inf):
        self.nodes, self.network, self.jobs, self.faults, self.place_task = nodes, network, jobs, faults, place_task
        self.duration, self.warmup, self.stop = duration, warmup, stop
        self.now = Fraction(0)
        self.active_jobs, self.parts, self.transfers = [], [], []
        self.down, self.battery_used = set(), defaultdict(Fraction)
        self.busy, self.bits, self.energy = Counter(), Counter(), Counter()

    def run(self):
        while True:
            self.process_events()
            if self.now >= self.stop or (self.now >= self.duration and not self.active_jobs):
                break
            self.advance_time()
        for job in list(self.active_jobs):
            self.end_job(job, "unfinished")
        return self

    def get_load_s(self, node):
        return sum(part.remaining_cycles / part.speed for part in self.parts if part.node is node)

    def get_resident_parts(self, node):
        return [part for part in self.parts if part.node is node and part.queued is not None and part.finish is None]

    # Progress between events

    def compute_core_shares(self):
        """Returns the fraction of a core that each progressing part gets."""
        shares = {}
        for node in self.nodes:
            running = [p for p in self.get_resident_parts(node) if p.start is not None and not p.is_suspended]
            if not node.sharing.startswith("fair"):
                shares |= dict.fromkeys(running, 1)
                continue
            allocated = {p: min(p.cpu_share, Fraction(1, node.cores)) for p in running if p.cpu_share}
            total, others = sum(allocated.values()), [p for p in running if p not in allocated]
            shares |= {part: node.cores * share / max(1, total) for part, share in allocated.items()}
            if total < 1:
                shares |= {part: min(1, Fraction(node.cores * (1 - total), len(others))) for part in others}
        return shares

    def compute_transfer_rates(self):
        return compute_max_min_rates(transfer for transfer in self.transfers if transfer.remaining_bits)

    def compute_powers(self, shares, rates):
        """Returns tuples of (charged job, consuming node or channel, node whose battery is drained, watts)."""
        powers = [(None, node, node, node.idle_power) for node in self.nodes if node not in self.down]
        for part, share in shares.items():
            node = part.node
            per_cycle = node.joules_per_cycle + node.capacitance * part.speed**2
            per_cycle += node.joules_per_bit * part.task.size / part.task.work
            per_core = per_cycle * part.speed + Fraction(node.busy_power - node.idle_power) / node.cores
            powers.append((part.job, node, node, share * per_core))
        for transfer, rate in rates.items():
            for channel in transfer.route:
                device = transfer.part.job.source if channel.link.startswith("radio") else None
                powers.append((transfer.part.job, channel, device, rate * channel.joules_per_bit))
        return powers

    def find_next_event_time(self, shares, rates, powers):
        times = [self.warmup, self.duration, self.stop]
        times += [job.arrival for job in self.jobs] + [
            job.absolute_deadline for job in self.active_jobs if job.drops_at_deadline
        ]
        times += [time for _, *interval in self.faults for time in interval]
        times += [transfer.arrival for transfer in self.transfers]
        times += [self.now + transfer.remaining_bits / rate for transfer, rate in rates.items()]
        times += [self.now + part.remaining_cycles / (share * part.speed) for part, share in shares.items()]
        for node in self.nodes:
            if node.battery < inf and (
                drain := sum(watts for *_, battery_node, watts in powers if battery_node is node)
            ):
                times.append(self.now + (node.battery - self.battery_used[node]) / drain)
        return min(time for time in times if time > self.now)

    def advance_time(self):
        shares = self.compute_core_shares()
        rates = self.compute_transfer_rates()
        powers = self.compute_powers(shares, rates)
        interval = self.find_next_event_time(shares, rates, powers) - self.now
        measured = interval if self.now >= self.warmup else 0
        in_window = measured if self.now < (self.duration or inf) else 0
        self.now += interval
        for job, consumer, battery_node, watts in powers:
            self.energy[consumer] += watts * (measured if job else in_window)
            self.battery_used[battery_node] += watts * interval
            if job:
                job.energy += watts * interval
        for part, share in shares.items():
            part.remaining_cycles -= share * part.speed * interval
            self.busy[part.node] += share * in_window
        for transfer, rate in rates.items():
            transfer.remaining_bits -= rate * interval
            self.bits.update(dict.fromkeys(transfer.route, rate * measured))
            if not transfer.remaining_bits:
                transfer.arrival = self.now + sum(channel.latency for channel in transfer.route)

    # Event processing

    def process_events(self):
        computed = [part for part in self.parts if not part.remaining_cycles and part.finish is None]
        for part in computed:
            part.finish = self.now
        for part in computed:
            self.start_transfer(part, part.node, part.job.source, part.task.result)
        self.transfers = [transfer for transfer in self.transfers if transfer.arrival > self.now]
        self.update_jobs()
        for job in list(self.active_jobs):
            if job.drops_at_deadline and job.absolute_deadline <= self.now:
                self.end_job(job, "dropped")
        self.apply_faults()
        for job in self.jobs:
            if job.arrival == self.now:
                self.active_jobs.append(job)
                if job.source in self.down:
                    self.end_job(job, "failed")
        self.update_jobs()
        for node in self.nodes:
            self.start_tasks(node)

    def update_jobs(self):
        for job in list(self.active_jobs):
            for task in job.tasks:
                if not job.status and task.name not in job.parts and self.is_ready(job, task):
                    self.assign_task(job, task)
        for job in list(self.active_jobs):
            for task in job.tasks:
                for part in job.parts.get(task.name, []):
                    if not job.status and not any(transfer.part is part for transfer in self.transfers):
                        self.handle_transfers_complete(part)
            if len(job.parts) == len(job.tasks) and all(p.returned for parts in job.parts.values() for p in parts):
                self.end_job(job, "done" if self.now <= job.absolute_deadline else "late")

    def is_ready(self, job, task):
        return all(name in job.parts and job.parts[name][0].finish for name in task.predecessor_bits)

    def assign_task(self, job, task):
        placement = [(task.pin, 1)] if task.pin else self.place_task(self, job, task)
        parts = [
            Part(job, task, node, share, share * task.work, self.get_load_s(node), *allocation)
            for node, share, *allocation in placement
        ]
        job.parts[task.name] = parts
        self.parts += parts
        for part in parts:
            self.start_transfer(part, job.source, part.node, part.share * task.size)
            for name, bits in task.predecessor_bits.items():
                self.start_transfer(part, job.parts[name][0].node, part.node, bits)

    def start_transfer(self, part, sender, receiver, bits):
        if part.job.status or not bits or (route := self.network.find_route(sender, receiver)) == []:
            return
        if route is None or (part.job.source in (sender, receiver) and part.job.source in self.down):
            self.end_job(part.job, "failed")
        else:
            self.transfers.append(Transfer(part, (sender, receiver), route, bits))

    def handle_transfers_complete(self, part):
        """Handles a part with no pending transfers: its inputs have arrived, or its result has been returned."""
        if part.finish:
            part.returned = part.returned or self.now
        elif part.queued is None:
            if part.node in self.down:
                self.end_job(part.job, "failed")
            elif len(self.get_resident_parts(part.node)) >= part.node.cores + part.node.queue_limit:
                self.end_job(part.job, "dropped")
            else:
                part.queued = self.now

    def apply_faults(self):
        self.down = {node for node, start_time, end_time in self.faults if start_time <= self.now < end_time}
        self.down |= {node for node in self.nodes if self.battery_used[node] >= node.battery}
        failed_jobs = [part.job for node in self.down for part in self.get_resident_parts(node)]
        failed_jobs += [t.part.job for t in self.transfers if t.part.job.source in self.down.intersection(t.endpoints)]
        for job in failed_jobs:
            self.end_job(job, "failed")

    def start_tasks(self, node):
        def get_queue_key(part):
            urgency = {"priority": -part.job.priority, "edf": part.job.absolute_deadline}
            can_be_passed = part.start is None or node.is_preemptive
            return can_be_passed, urgency.get(node.sharing, 0), part.queued, part.sort_key

        parts = sorted(self.get_resident_parts(node), key=get_queue_key)
        if node.sharing == "fair_per_source":
            running = list({part.job.source: part for part in reversed(parts)}.values())
        else:
            running = parts[: None if node.sharing in ("fair", "none") else node.cores]
        for part in parts:
            part.is_suspended = part not in running
            if part.start is None and part in running:
                part.start = self.now

    def end_job(self, job, status):
        if not job.status:
            job.status, job.end = status, self.now
            self.active_jobs.remove(job)
            self.parts = [part for part in self.parts if part.job is not job]
            self.transfers = [transfer for transfer in self.transfers if transfer.part.job is not job]
