"""Starts the instance of each periodic function just before its next predicted request: prewarming.py [DATABASE]"""

import sys

import mecsim

FUNCTION_COUNT = 20
SCENARIO = {
    "duration": "2 h",
    "control_interval": "1 s",
    "services": [
        {"name": "function", "count": FUNCTION_COUNT, "memory": "1 GB", "startup_time": "2 s", "keep_alive": "10 s"}
    ],
    "cells": [{"edge": {"speed": "3 GHz", "cores": 4, "memory": "8 GB"}}],
    "workloads": [
        {
            "from": "controller",
            "arrivals": {"periodic": f"{60 + 7 * i} s", "phase": "random", "jitter": "1 s"},
            "task": {"service": f"function{i}", "work": "300 Mcycles"},
        }
        for i in range(FUNCTION_COUNT)
    ],
}


class Prewarming:
    """Has no __call__, so each task goes to the node with the earliest forecast finish."""

    def begin_episode(self, _episode):
        self.last_request_s, self.next_start_s = {}, {}

    def control(self, control):
        for service in control.services:
            if service.request_count:
                if service.id in self.last_request_s:
                    period_s = control.now_s - self.last_request_s[service.id]
                    self.next_start_s[service.id] = control.now_s + period_s - service.startup_s - 5
                self.last_request_s[service.id] = control.now_s
            elif control.now_s >= self.next_start_s.get(service.id, float("inf")):
                control.start_instance(service, control.servers[0])
                del self.next_start_s[service.id]


if __name__ == "__main__":
    print(mecsim.run(SCENARIO, ["edge", Prewarming], *sys.argv[1:]).compare())
