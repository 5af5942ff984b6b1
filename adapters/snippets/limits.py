"""What one snippet may use. The tools' descriptions state these values."""

from typing import Literal

from msgspec import Struct

KIB = 1024
MIB = 1024 * KIB
GIB = 1024 * MIB

SOURCE_BYTES = 256 * KIB
STDIN_BYTES = MIB
FOLDER_BYTES = 64 * MIB
PROCESSES = 32
THREADS = 128
STACK_BYTES = 8 * MIB
OPEN_FILES = 128
AT_ONCE = 4

Limit = Literal["wall_time", "cpu_time", "memory", "stack", "processes", "threads", "file_size", "folder", "output"]


class ResourceLimits(Struct, frozen=True, kw_only=True):
    """The limits that differ between the compiler and the program."""

    wall_secs: int
    cpu_secs: int
    memory_bytes: int
    file_bytes: int
    output_bytes: int

    def amount(self, limit: Limit) -> str:
        return {
            "wall_time": f"{self.wall_secs} s of wall time",
            "cpu_time": f"{self.cpu_secs} s of CPU time",
            "memory": f"{size(self.memory_bytes)} of memory",
            "stack": f"{size(STACK_BYTES)} of stack on the main thread",
            "processes": f"{PROCESSES} processes",
            "threads": f"{THREADS} threads",
            "file_size": f"{size(self.file_bytes)} per file",
            "folder": f"{size(FOLDER_BYTES)} of files",
            "output": f"{size(self.output_bytes)} of output per stream",
        }[limit]

    def amounts(self, *limits: Limit) -> str:
        return ", ".join(map(self.amount, limits))


COMPILER = ResourceLimits(
    wall_secs=30, cpu_secs=10, memory_bytes=2 * GIB, file_bytes=FOLDER_BYTES, output_bytes=4 * MIB
)
PROGRAM = ResourceLimits(wall_secs=10, cpu_secs=5, memory_bytes=512 * MIB, file_bytes=16 * MIB, output_bytes=64 * KIB)


def size(count: int) -> str:
    if count >= GIB:
        return f"{count // GIB} GiB"
    if count >= MIB:
        return f"{count // MIB} MiB"
    return f"{count // KIB} KiB"
