"""Device names. They are recorded, checked and drawn; everything computes on the CPU."""

from typing import NamedTuple

from flowlab.messages import fail


class Device(NamedTuple):
    """A request for a device. An empty part is left open."""

    job: str = ""
    replica: str = ""
    task: str = ""
    type: str = ""
    number: str = ""

    def inside(self, outer: "Device") -> "Device":
        """This request, with its open parts taken from an enclosing one."""
        return Device(*(mine or theirs for mine, theirs in zip(self, outer, strict=True)))

    def exists(self, cpu_count: int) -> bool:
        local = self.job in ("", "localhost") and {self.replica, self.task} <= {"", "0"}
        return local and self.type in ("", "CPU") and int(self.number or 0) < cpu_count

    def __str__(self) -> str:
        where = {"job": self.job, "replica": self.replica, "task": self.task}
        text = "".join(f"/{part}:{value}" for part, value in where.items() if value)
        return f"{text}/device:{self.type}:{self.number or '*'}" if self.type else text


def parse_device(name: str) -> Device:
    """Read a name such as "/cpu:0" or "/job:worker/device:GPU:1"."""
    parts: dict[str, str] = {}
    for piece in filter(None, name.split("/")):
        match piece.split(":"):
            case ["job", job]:
                parts["job"] = job
            case [("replica" | "task") as part, number] if number.isdecimal():
                parts[part] = number
            case ["device", device_type] | [("cpu" | "gpu" | "CPU" | "GPU") as device_type]:
                parts["type"] = device_type.upper()
            case ["device", device_type, number] | [
                ("cpu" | "gpu" | "CPU" | "GPU") as device_type,
                number,
            ] if number.isdecimal() or number == "*":
                parts.update(type=device_type.upper(), number=number.strip("*"))
            case _:
                raise fail(ValueError, "graph.bad_device", device=name)
    return Device(**parts)
