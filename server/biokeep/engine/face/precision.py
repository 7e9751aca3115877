"""The kinds of arithmetic that a network can run in. Templates made with any of them are comparable."""

from enum import StrEnum

from llvmlite import binding


class Precision(StrEnum):
    F32 = "f32"
    BF16 = "bf16"
    INT8 = "int8"


def supported_precisions() -> set[Precision]:
    features = binding.get_host_cpu_features()
    supported = {
        Precision.F32: True,
        Precision.BF16: features.get("avx512bf16"),
        # Without VNNI, sums of eight-bit products can overflow.
        Precision.INT8: features.get("avx512vnni") or features.get("avxvnni"),
    }
    return {precision for precision, present in supported.items() if present}
