"""Writes the synthetic traces in data/samples: python tests/docs/generate_samples.py"""

import math
import random
from pathlib import Path

SAMPLES = Path(__file__).resolve().parents[2] / "data" / "samples"


def generate_llm_requests(generator):
    """Ten minutes of Poisson arrivals whose rate rises from 3/s to 9/s and back, with log-normal token counts."""
    yield "time (s),prompt,output"
    time_s, peak_rate = 0.0, 9
    while (time_s := time_s + generator.expovariate(peak_rate)) < 600:
        if generator.random() * peak_rate < 3 + 6 * math.exp(-(((time_s - 360) / 70) ** 2)):
            prompt, output = generator.lognormvariate(6.3, 0.8), generator.lognormvariate(4.8, 0.7)
            yield f"{time_s:.2f},{min(math.ceil(prompt), 4000)},{min(math.ceil(output), 1000)}"


def generate_vehicle_tracks(generator):
    """Two minutes of a 3 km road, whose eastbound traffic slows to a quarter between 1.5 km and 2 km."""
    yield "vehicle,time (s),x (m),y (m)"
    entry_s, vehicle_count = -200.0, 0
    while (entry_s := entry_s + generator.expovariate(0.5)) < 120:
        is_eastbound, free_speed = generator.random() < 0.6, generator.uniform(24, 32)
        time_s, distance_m, samples = math.ceil(entry_s), 0.0, []
        while distance_m <= 3000 and time_s <= 120:
            if time_s >= 0 and time_s % 5 == 0:
                samples.append(
                    f"{time_s},{distance_m:.0f},-5" if is_eastbound else f"{time_s},{3000 - distance_m:.0f},5"
                )
            distance_m += free_speed / 4 if is_eastbound and 1500 <= distance_m < 2000 else free_speed
            time_s += 1
        if len(samples) > 1:
            yield from (f"car{vehicle_count},{sample}" for sample in samples)
            vehicle_count += 1


if __name__ == "__main__":
    for name, generate_lines in [("llm-requests", generate_llm_requests), ("vehicles", generate_vehicle_tracks)]:
        (SAMPLES / f"{name}.csv").write_text("".join(f"{line}\n" for line in generate_lines(random.Random(1))))
