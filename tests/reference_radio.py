"""Extends the reference model with docs/radio-access.md. Every rate is evaluated again at every event."""

from collections import Counter, defaultdict
from copy import copy
from dataclasses import dataclass, replace
from fractions import Fraction
from math import dist, log2
from statistics import fmean

from reference_model import Simulation, compute_max_min_rates


@dataclass
class Station:
    position: tuple
    transmit_queue: str = "none"
    bandwidth: float = 0  # without one, the radio has the fixed rates of its channels
    access: str = "tdma"
    channel: int = None
    interference: str = "active"
    transmit_power: float = 0.2
    station_power: float = 1
    noise: float = 1e-13
    path_loss_exponent: float = 3

    def compute_gain(self, position):
        return 1e-4 * max(1, dist(self.position, position)) ** -self.path_loss_exponent  # 40 dB at 1 m


@dataclass
class RadioSetup:
    stations: list  # by cell
    device_positions: dict  # by node
    device_powers: dict  # of the nodes that have their own
    allocations: dict  # maps a task to a dict that may have "bandwidth_share" and "transmit_power"


def is_upload(transfer):
    return transfer.endpoints[0].tier == "local"


def is_download(transfer):
    return transfer.endpoints[1].tier == "local"


def get_device(transfer):
    return transfer.part.job.source


def get_radio_channel(transfer):
    return transfer.route[0 if is_upload(transfer) else -1]


class RadioSimulation(Simulation):
    """On a radio with a bandwidth, wired links must be no bottleneck: unused airtime is not redistributed here."""

    def __init__(self, setup, *arguments, **options):
        super().__init__(*arguments, **options)
        self.setup = setup
        self.sinr_integrals, self.sinr_durations = Counter(), Counter()  # by part
        self.sinrs, self.transmit_powers = {}, {}  # by transfer, in the current interval

    def get_station(self, transfer):
        return self.setup.stations[get_device(transfer).location]

    def get_allocation(self, transfer):
        return self.setup.allocations.get(transfer.part.task, {}) if is_upload(transfer) else {}

    def get_power(self, transfer):
        station = self.get_station(transfer)
        if is_download(transfer):
            return station.station_power
        own_power = self.setup.device_powers.get(get_device(transfer), station.transmit_power)
        return self.get_allocation(transfer).get("transmit_power", own_power)

    def list_sending_transfers(self):
        sending, uploading_devices = [], set()
        for transfer in self.transfers:
            if not transfer.remaining_bits:
                continue
            if is_upload(transfer) and self.get_station(transfer).transmit_queue == "fifo":
                if get_device(transfer) in uploading_devices:
                    continue
                uploading_devices.add(get_device(transfer))
            sending.append(transfer)
        return sending

    def compute_interference(self, transfer, sending):
        station, positions, total = self.get_station(transfer), self.setup.device_positions, 0
        for other in self.setup.stations:
            if other is station or other.channel is None or other.channel != station.channel:
                continue
            others = [t for t in sending if (is_upload(t) or is_download(t)) and self.get_station(t) is other]
            if is_download(transfer):
                if other.interference == "full_buffer" or any(map(is_download, others)):
                    total += other.station_power * other.compute_gain(positions[get_device(transfer)])
            elif devices := list(dict.fromkeys(get_device(t) for t in others if is_upload(t))):
                total += fmean(
                    fmean(self.get_power(t) for t in others if is_upload(t) and get_device(t) is device)
                    * station.compute_gain(positions[device])
                    for device in devices
                )
        return total

    def divide_capacity(self, transfers):
        """Returns the fraction of each transfer that has a share, and the fraction that is left."""
        counts = Counter(transfer.part for transfer in transfers)
        shares = {
            transfer: share / counts[transfer.part]
            for transfer in transfers
            if (share := self.get_allocation(transfer).get("bandwidth_share"))
        }
        if get_radio_channel(transfers[0]).sharing == "none":
            return shares, Fraction(1)
        total = sum(shares.values())
        return {transfer: share / max(1, total) for transfer, share in shares.items()}, max(0, 1 - Fraction(total))

    def compute_radio_rate(self, transfer, fraction, sending):
        station = self.get_station(transfer)
        signal = self.get_power(transfer) * station.compute_gain(self.setup.device_positions[get_device(transfer)])
        sinr = signal / (station.noise + self.compute_interference(transfer, sending))
        divides_band = station.access == "ofdma" and is_upload(transfer)
        self.sinrs[transfer] = sinr / fraction if divides_band else sinr
        self.transmit_powers[transfer] = Fraction(self.get_power(transfer)) * (1 if divides_band else fraction)
        rate = min(station.bandwidth * log2(1 + self.sinrs[transfer]), get_radio_channel(transfer).rate)
        return fraction * Fraction(rate)

    def compute_transfer_rates(self):
        sending, pools = self.list_sending_transfers(), defaultdict(list)
        self.sinrs, self.transmit_powers = {}, {}
        copies = {transfer: copy(transfer) for transfer in sending}
        for transfer in sending:
            if is_upload(transfer) or is_download(transfer):
                channel = get_radio_channel(transfer)
                pools[channel, get_device(transfer) if channel.sharing == "per_device" else None].append(transfer)
        for (channel, _), transfers in pools.items():
            fractions, rest = self.divide_capacity(transfers)
            common_channel = replace(channel, rate=rest * channel.rate)
            equal_count = 1 if channel.sharing == "none" else len(transfers) - len(fractions)
            for transfer in transfers:
                fraction = fractions.get(transfer) or rest / equal_count
                if not fraction:
                    del copies[transfer]
                    continue
                if self.get_station(transfer).bandwidth:
                    own_channel = replace(channel, rate=self.compute_radio_rate(transfer, fraction, sending))
                elif transfer in fractions:
                    own_channel = replace(channel, rate=fraction * channel.rate)
                else:
                    own_channel = common_channel
                copies[transfer].route = [own_channel if hop is channel else hop for hop in transfer.route]
        rates = compute_max_min_rates(copies.values())
        return {transfer: rates[transfer_copy] for transfer, transfer_copy in copies.items()}

    def compute_powers(self, shares, rates):
        return super().compute_powers(shares, rates) + [
            (
                transfer.part.job,
                get_radio_channel(transfer),
                get_device(transfer) if is_upload(transfer) else None,
                watts,
            )
            for transfer, watts in self.transmit_powers.items()
        ]

    def advance_time(self):
        start_time = self.now
        super().advance_time()
        for transfer, sinr in self.sinrs.items():
            if is_upload(transfer):
                self.sinr_integrals[transfer.part] += sinr * float(self.now - start_time)
                self.sinr_durations[transfer.part] += float(self.now - start_time)
