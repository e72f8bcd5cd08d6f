#!/usr/bin/env python3
"""A searcher for ktune, to copy and change: a few random points, then changes to the best so far.

    search:
      searcher: {command: [python3, searcher.py]}

ktune-search(7) describes the protocol. Stdout belongs to it, so print anything else to stderr.
"""

import json
import math
import random
import sys
from typing import Any

Config = dict[str, bool | int | float | str]
Message = dict[str, Any]

PROTOCOL = 1
RANDOM_START = 8
TRIES = 50


def send(message: Message) -> None:
    print(json.dumps(message), flush=True)


def query(message: Message) -> Message:
    """Nothing else arrives while an `ask` is open, so the next line is the reply."""
    send(message)
    line = sys.stdin.readline()
    if not line:
        sys.exit()
    reply: Message = json.loads(line)
    return reply


class Searcher:
    def __init__(self, start: Message) -> None:
        self.values = {each["name"]: each["values"] for each in start["parameters"]}
        self.random = random.Random(start["seed"])
        self.known: set[str] = set()
        self.best: Config | None = None
        self.best_cost = math.inf

    def remember(self, config: Config) -> bool:
        """Says whether the configuration is new."""
        key = json.dumps(config, sort_keys=True)
        is_new = key not in self.known
        self.known.add(key)
        return is_new

    def learn(self, config: Config, cost: float | None) -> None:
        self.remember(config)
        if cost is not None and cost < self.best_cost:
            self.best, self.best_cost = config, cost

    def neighbour(self, centre: Config) -> Config | None:
        for _ in range(TRIES):
            name = self.random.choice(list(self.values))
            config = centre | {name: self.random.choice(self.values[name])}
            if self.remember(config) and query({"type": "check", "config": config})["valid"]:
                return config
        return None

    def propose(self) -> Config:
        if self.best and len(self.known) >= RANDOM_START and (near := self.neighbour(self.best)):
            return near
        # If this one is a repeat, ktune rejects it and asks again.
        config: Config = query({"type": "sample"})["config"]
        self.remember(config)
        return config


def main() -> None:
    start = json.loads(sys.stdin.readline())
    if start["protocol"] != PROTOCOL:
        sys.exit(f"this searcher speaks protocol {PROTOCOL}, not {start['protocol']}")
    searcher = Searcher(start)
    while line := sys.stdin.readline():
        message = json.loads(line)
        if message["type"] == "ask":
            send({"type": "propose", "config": searcher.propose()})
        elif message["type"] == "result":
            searcher.learn(message["config"], message["cost"])
        elif message["type"] == "pending":
            searcher.remember(message["config"])


if __name__ == "__main__":
    main()
