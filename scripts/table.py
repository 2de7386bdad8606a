"""How long a move takes to reach every device of a shared table, on loopback, while agents of level 8 think.

python scripts/table.py               # 300 moves of eight-player Dog, with eight devices

Four people sit between four agents, and four more screens only watch. Agents begin at once, so one is thinking
whenever a move is on its way. The time runs from sending a move until the last device has it.
"""

import argparse
import asyncio
import json
import random
import subprocess
import sys
import tempfile
import time
from typing import Any

import httpx
import numpy as np

RULES = {"preset": "dog", "players": 8, "teams": 4}
WARM_UP = 10  # moves, in which kernels are loaded


class Device:
    """Follows the table's events. `arrivals` has the version of each state, and when it came."""

    def __init__(self, client: httpx.AsyncClient, key: str, news: asyncio.Condition) -> None:
        self.client = client
        self.headers = {"authorization": f"Bearer {key}"}
        self.news = news
        self.game: Any = None
        self.arrivals = [(-1, 0.0)]

    async def post(self, path: str, **body: Any) -> Any:
        return (await self.client.post(f"/api/{path}", json=body, headers=self.headers)).raise_for_status().json()

    async def follow(self) -> None:
        async with self.client.stream("GET", "/api/events", headers=self.headers) as response:
            async for line in response.aiter_lines():
                if line.startswith("data: ") and (state := json.loads(line.removeprefix("data: "))):
                    self.game = state["game"]
                    self.arrivals.append((state["version"], time.perf_counter()))
                    async with self.news:
                        self.news.notify_all()


async def measure(origin: str, host_key: str, invitation: str, moves: int) -> list[float]:
    pick, news = random.Random(0), asyncio.Condition()
    seconds: list[float] = []
    async with httpx.AsyncClient(base_url=origin, trust_env=False, timeout=None) as client:
        host, invited = Device(client, host_key, news), Device(client, invitation, news)
        await host.post("host/pace", pace="instant")
        seats = [{"player": "level:8" if seat % 2 else "person", "device": None} for seat in range(8)]
        game = (await host.post("games", rules=RULES, seats=seats))["name"]
        joins = [{"name": f"Guest {seat}", "seat": None if seat % 2 else seat} for seat in range(8)]
        devices = [Device(client, (await invited.post("join", **join))["key"], news) for join in joins]
        following = [asyncio.create_task(device.follow()) for device in devices]

        async def reaches_all(version: int) -> float:
            async with news:
                await news.wait_for(lambda: all(device.arrivals[-1][0] >= version for device in devices))
            return max(next(when for seen, when in device.arrivals if seen >= version) for device in devices)

        await reaches_all(0)
        while len(seconds) < WARM_UP + moves:
            async with news:
                await news.wait_for(lambda: any(one.game["acting"] or one.game["toMove"] is None for one in devices))
            device = next((device for device in devices if device.game["acting"]), None)
            if device is None:
                again = [
                    seat | {"device": old["device"]} for seat, old in zip(seats, devices[0].game["seats"], strict=True)
                ]
                begun = await host.post("games", game=game, rules=RULES, seats=again)
                game = begun["name"]
                await reaches_all(begun["version"])
                continue
            own, action = device.game["mine"][0], pick.choice(device.game["moves"])["action"]
            sent = time.perf_counter()
            answer = await device.post("game/play", seat=own["seat"], stamp=own["stamp"], action=action)
            seconds.append(await reaches_all(answer["version"]) - sent)
        for task in following:
            task.cancel()
    return seconds[WARM_UP:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--moves", type=int, default=300)
    moves = parser.parse_args().moves
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--share", "127.0.0.1", "--port", "0", "--no-browser", "--seed", "0", "--saves", folder]
        command = [sys.executable, "-m", "marbles_app", "play", *flags]
        with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", errors="replace") as server:
            try:
                addresses = (line.split()[-1].split("/#key=") for line in server.stdout or () if "#key=" in line)
                (origin, host_key), (_, invitation) = next(addresses), next(addresses)
                seconds = asyncio.run(measure(origin, host_key, invitation, moves))
            finally:
                server.terminate()
    median, slow, slowest = 1000 * np.percentile(seconds, [50, 95, 100])
    print(
        f"{moves} moves to eight devices: half within {median:.0f} ms, 95% within {slow:.0f}, all within {slowest:.0f}"
    )


if __name__ == "__main__":
    main()
